# shellcheck shell=bash
# `features`, against LLVM's own tools and examples worked out by hand.
# default labels: sanitized quick

OPT=${CLANG/clang/opt} IR2VEC=${CLANG/clang/llvm-ir2vec}

# Vectorised C, and C++ with exceptions before any pass.
emit_modules() {
    "$CLANG" -O3 -S -emit-llvm "$TESTS/fixtures/many-passes.c" -o many-passes.ll
    "$CLANGXX" -O3 -Xclang -disable-llvm-passes -S -emit-llvm "$TESTS/fixtures/shapes.cpp" -o shapes.ll
}

# Debian's LLVM is built without the statistics that its pass `instcount` keeps. Its analysis of
# functions gives the totals, and IR2Vec's triplets of a type give each instruction's opcode.
test_instcount_agrees_with_llvm() {
    emit_modules
    local module
    for module in *.ll; do
        "$OPT" -passes='print<func-properties>' -disable-output "$module" 2>&1 | awk '
            /^Printing/ { f++ } /^BasicBlockCount/ { b += $2 } /^TotalInstructionCount/ { i += $2 }
            END { print "TotalFuncs", f; print "TotalBlocks", b; print "TotalInsts", i }' >theirs
        awk 'NR == FNR { name[$2] = $1; next } NF == 3 && $3 == 0 { count[$1]++ }
            END { for (id in count) print "Num" name[id] "Inst", count[id] }' \
            <("$IR2VEC" entities) <("$IR2VEC" triplets "$module") >>theirs
        (($(wc -l <theirs) > 20))
        expect 0 honecc features "$module" --observation instcount
        assert_json '.rows[0].instcount | length == 71'
        assert_same <(sort theirs) \
            <(jq -r '.rows[0].instcount | to_entries[] | select(.value > 0) | "\(.key) \(.value)"' "$OUT" | sort)
    done
}

write_vocabulary() {
    "$IR2VEC" entities | tail -n +2 | jq -Rn '[inputs | split("\t") | (.[1] | tonumber) as $id
        | {key: .[0], value: [range(1; 7) | ($id * $id * . + 3 * $id) % 17 / 4 - 2]}]
        | {Opcodes: .[:68], Types: .[68:80], Arguments: .[80:]} | map_values(from_entries)' >vocabulary.json
}

test_ir2vec_agrees_with_llvm_on_one_vocabulary() {
    emit_modules
    write_vocabulary
    local module form kind part level grain
    for module in *.ll; do
        for form in 'symbolic ir2vec func function' 'flow-aware ir2vec-flow func function' \
            'symbolic ir2vec bb block' 'flow-aware ir2vec-flow bb block'; do
            read -r kind part level grain <<<"$form"
            "$IR2VEC" embeddings --ir2vec-vocab-path=vocabulary.json "--ir2vec-kind=$kind" "--level=$level" "$module" |
                sed -n 's/.*\[\(.*\)\].*/\1/p' | jq -s . >theirs.json
            expect 0 honecc features "$module" --vocabulary vocabulary.json --observation "$part" --of "$grain"
            # LLVM prints two decimals.
            jq -e --slurpfile theirs theirs.json --arg part "$part" '[[.rows[][$part][]], $theirs[0]] | transpose
                | length > 12 and all((.[0] - .[1] | fabs) <= 0.006 + 1e-7 * (.[1] | fabs))' "$OUT" || fail "$form differs on $module"
        done
    done
}

small_loop() {
    cat >loop.ll <<'END'
declare i32 @get(ptr)

define i64 @count(ptr %p, i32 %n) {
entry:
  %empty = icmp eq i32 %n, 0
  br i1 %empty, label %exit, label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %sum = phi i64 [ 0, %entry ], [ %more, %latch ]
  %x = call i32 @get(ptr %p)
  %wide = zext i32 %x to i64
  %more = add i64 %sum, %wide
  br label %latch
latch:
  store i64 %more, ptr %p
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  %result = phi i64 [ 7, %entry ], [ %more, %latch ]
  ret i64 %result
}
END
}

# Both edges out of `entry` and of `latch` lead into blocks with two ways in, and so are critical.
test_autophase_counts_a_small_loop_as_worked_out() {
    small_loop
    expect 0 honecc features loop.ll --observation autophase
    assert_json '.rows[0].autophase | length == 56 and with_entries(select(.value > 0)) == {
        TotalFuncs: 2, TotalBlocks: 4, TotalInsts: 14, TotalMemInst: 2, BlockLow: 4,
        NumEdges: 5, CriticalCount: 4, BranchCount: 3, UncondBranches: 1,
        onePred: 1, twoPred: 2, oneSuccessor: 1, twoSuccessor: 2, onePredTwoSuc: 1, twoPredOneSuc: 1,
        BBNoPhi: 2, BeginPhi: 2, BB03Phi: 2, BBNumArgsLo: 2, ArgsPhi: 6,
        const32Bit: 3, const64Bit: 2, numConstZeroes: 3, numConstOnes: 1, binaryConstArg: 1, returnInt: 1, testUnary: 1,
        NumAddInst: 2, NumBrInst: 3, NumCallInst: 1, NumICmpInst: 2, NumPHIInst: 3, NumRetInst: 1, NumStoreInst: 1, NumZExtInst: 1}'
    expect 0 honecc features loop.ll --observation instcount --of loop --normalise
    assert_json '.rows | length == 1 and (.[0] | .function == "count" and .name == "loop.1" and .instcount.NumPHIInst == 0.2)'
    expect 0 honecc features loop.ll --observation InstCount --of block
    assert_json '[.rows[].instcount.TotalInsts] == [2, 6, 4, 2]'
}

test_every_kind_of_file_gives_the_same_before_and_after_a_pipeline() {
    printf '\xEF\xBB\xBFint twice(int x) {\r\n  int y = x;\r\n  return y * FACTOR;\r\n}\r\n' >'a b.c'
    "$CLANG" -O3 -DFACTOR=2 -Xclang -disable-llvm-passes -emit-llvm -c 'a b.c' -o a.BC
    { printf '\xEF\xBB\xBF'; "${CLANG/clang/llvm-dis}" a.BC -o - | sed 's/$/\r/'; } >a.ll
    cp 'a b.c' a.cpp
    local file
    for file in a*; do
        expect 0 honecc features "$file" --flags -DFACTOR=2
        assert_json '.rows[0] | .instcount.NumAllocaInst == 2 and
            (.ir2vec | length) == (.["ir2vec-flow"] | length) and .ir2vec != .["ir2vec-flow"]'
        expect 0 honecc features "$file" --flags -DFACTOR=2 --passes 'default<O3>' --of function --csv -
        [[ $(awk -F, 'NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i; n = NF; next }
            { print NF == n, $at["instcount.TotalInsts"], $at["autophase.NumShlInst"] }' "$OUT") == '1 2 1' ]]
    done
}

test_what_cannot_be_read_is_refused_with_its_cause() {
    small_loop
    echo 'int broken(' >broken.c
    echo nonsense | tee broken.bc broken.json >notes.txt
    local arguments message
    while IFS='|' read -r arguments message; do
        read -ra arguments <<<"$arguments"
        expect 2 honecc features "${arguments[@]}"
        assert_stderr "$message"
    done <<'END'
absent.c|there is no file absent.c
notes.txt|does not end in .c
broken.c|broken.c: it does not compile
broken.bc|not bitcode
loop.ll --passes no-such-pass|--passes.*no-such-pass
loop.ll --of line|module, function, loop or block
loop.ll --vocabulary broken.json|broken.json: line 1
loop.ll --csv loop.ll|named like a source
|give one file
END
}
