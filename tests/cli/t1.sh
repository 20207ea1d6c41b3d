# shellcheck shell=bash
# OpenCL problems in the T1 format.

# shellcheck source=../opencl-helpers.sh
source "$TESTS/opencl-helpers.sh"

# write_problem VALUES: a T1 file whose parameter `way` has these values.
write_problem() {
    cat >'my kernel.cl' <<'END'
kernel void add(global float *out, global const float *in, int n) {
    int i = get_global_id(0);
    float sum = in[i];
    for (volatile int k = 0; k < (way ? 1 : 300); k++) {}
#if way == 1
    does not build
#elif way == 2
    sum += 1;
#elif way == 3
    out[(ulong)n << 32] = 1;
#elif way == 4
    for (volatile int k = 0; n; k++) {}
#elif way == 5
    volatile float beyond = in[i + 1];
#elif way == 6
    sum *= 1.000001f;
#endif
    out[i] = sum;
}
END
    jq -n --arg values "$1" '{
        ConfigurationSpace: {
            TuningParameters: [
                {Name: "way", Type: "int", Values: $values, Default: 0},
                {Name: "side", Type: "int", Values: "[2**i for i in range(4, 6)]"}],
            Conditions: [{Parameters: ["side"], Expression: "8 < side <= 16"}]},
        KernelSpecification: {
            Language: "OpenCL", KernelName: "add", KernelFile: "my kernel.cl",
            GlobalSize: {X: "ProblemSize[0]"}, LocalSize: {X: "side"}, ProblemSize: [4096],
            Arguments: [
                {Type: "float", MemoryType: "Vector", Size: 4096},
                {Type: "float", MemoryType: "Vector", Size: "ProblemSize[0]", FillType: "Random"},
                {Type: "int32", MemoryType: "Scalar", FillValue: 4096}]}}' >problem.json
}

# edit_problem JQ_FILTER
edit_problem() {
    write_problem '[7, 0]'
    jq "$1" problem.json >edited
    mv edited problem.json
}

# labels: plain waits
test_candidates_that_misbehave_are_rejected_and_the_tuning_goes_on() {
    write_problem '[0, 1, 2, 3, 4, 6, 7]'
    expect 0 honecc cl tune problem.json --evals 20 --json
    assert_json '.verdict == "gain" and .kernels[0].decisions == ["way=7"] and .results == "problem-results.json"'
    jq -e '[.results[] | select(.configuration.side == 16)] | sort_by(.configuration.way) | map(.invalidity) ==
        ["correct", "compile", "correctness", "runtime", "timeout", "correctness", "correct"]' problem-results.json
    assert_stderr '1 of the candidates differed only by rounding.* --tolerance'
    nothing_left_running
}

test_a_budget_may_be_a_fraction_of_the_allowed_configurations() {
    use_oclgrind
    edit_problem '.ConfigurationSpace.TuningParameters[0] += {Values: [7, 8, 9, 10, 11, 12, 13, 14], Default: 7} |
        .KernelSpecification.ProblemSize = [64] |
        .Budget = [{Type: "ConfigurationFraction", BudgetValue: 0.25}, {Type: "Joules", BudgetValue: 1}]'
    expect 0 honecc cl tune problem.json --json
    assert_json '.candidates == 2'
    assert_stderr 'Budget 2 is not used'
}

# labels: plain
test_a_winner_must_pass_oclgrind_and_may_use_the_tolerance() {
    write_problem '[0, 5]'
    expect 0 honecc cl tune problem.json --evals 20 --json
    assert_json '.verdict == "no-gain" and .rejected_by.check == 1'
    assert_stderr 'dropping the best candidate: Invalid read'
    write_problem '[0, 6]'
    expect 0 honecc cl tune problem.json --evals 20 --tolerance 1e-5 -o other.json --json
    assert_json '.verdict == "gain"'
}

# Way 2 adds 1 to each of the 64 numbers, and way 6 a millionth.
# labels: plain
test_results_are_held_to_the_reference_arguments() {
    local method threshold valid
    while read -r method threshold valid; do
        edit_problem '.ConfigurationSpace.TuningParameters[0] += {Values: [7, 6, 2], Default: 7} | .KernelSpecification |= (
            .ProblemSize = [64] | .Arguments[0] += {Name: "out", Size: 64} | .Arguments[1] += {FillType: "Constant", FillValue: 100} |
            .ReferenceArguments = [{Name: "sums", TargetName: "out", FillType: "Constant", FillValue: 100,
                ValidationMethod: "'"$method"'", ValidationThreshold: '"$threshold"'}])'
        expect 0 honecc cl tune problem.json --evals 4
        assert_output_words "$valid" jq '.results | map(select(.correctness == 1) | .configuration.way) | sort[]' problem-results.json
    done <<'END'
AbsoluteDifference 2 6 7
SideBySideComparison 2 2 6 7
SideBySideRelativeComparison 1e-5 6 7
END
    sed -i '/"sums"/,/}/s/: 100,/: 5,/' problem.json
    expect 1 honecc cl tune problem.json --evals 4
    assert_stderr 'not those of the ReferenceArguments'
}

# The baseline is the first result. The kernel does not build unless its macros are whole numbers.
test_numbers_as_text_or_with_a_point_and_words_in_any_case_mean_the_same() {
    use_oclgrind
    local form
    for form in tostring '"POINT\(.).0"'; do
        edit_problem '.ConfigurationSpace.TuningParameters |= [{Name: "way", Type: "int", Values: [0, 7], Default: 7},
            .[1] + {Values: [32, 16], Default: 16}] |
            .Budget = [{Type: "ConfigurationCount", BudgetValue: 1}] |
            .KernelSpecification |= (.GlobalSizeType = "opencl" | .ProblemSize = [64] |
            .Arguments[1].FillType = "random" | .Arguments[2].MemoryType = "scalar") | walk(numbers |= '"$form)"
        sed -i -E 's/"POINT([0-9.]+)"/\1/' problem.json
        expect 0 honecc cl tune problem.json --json
        assert_json '.kernels[0].launch == "64 in groups of 16" and .rejected == 0'
        jq -e '.results[0].configuration == {way: 7, side: 16}' problem-results.json
    done
}

# labels: sanitized quick
test_a_wrong_problem_is_refused_for_what_is_wrong_with_it() {
    local filter message
    while IFS='#' read -r filter message; do
        edit_problem "$filter"
        expect 2 honecc cl tune problem.json
        assert_stderr "$message"
    done <<'END'
.ConfigurationSpace.TuningParameters[1] += {Type: "string", Values: ["16"]}#condition 1: `<` takes numbers, and is given text
.ConfigurationSpace.Conditions[0].Expression = "sied < 8"#condition 1: `sied` is not a parameter
.ConfigurationSpace.Conditions[0].Expression = "side < 8"#do not meet condition 1
.ConfigurationSpace.Conditions = ["side < 8"]#condition 1 is not like
.ConfigurationSpace.Conditions |= .[0]#Conditions are not a list
.ConfigurationSpace.Conditions = [] | .KernelSpecification.LocalSize.X = 0#LocalSize, X: a size must be
.ConfigurationSpace.Conditions = [] | .KernelSpecification.GridDivX = ["tile"]#GridDivX: .*`tile` is not a parameter
.KernelSpecification.ReferenceArguments = [{TargetName: "out"}]#reference argument 1: its TargetName
.KernelSpecification.GlobalSizeType = "items"#GlobalSizeType is 'items'
.KernelSpecification.Arguments[2].FillValue = "n/a"#argument 3: its FillValue is not a number
END
    edit_problem '.ConfigurationSpace.TuningParameters[0].Default = 9'
    iconv -t UTF-16 'my kernel.cl' >wide
    expect 2 honecc cl tune problem.json --device abacus
    assert_stderr 'Default of way is not among its Values'
    mv wide 'my kernel.cl' && expect 2 honecc cl tune problem.json
    assert_stderr 'my kernel.cl is UTF-16'
}

test_a_problem_is_read_and_never_run() {
    local values
    for values in "__import__('os').system('touch ran')" 'open("ran", "w")' '[i for i in range(10**9)]' '[1 // 0]' '[]'; do
        write_problem "$values"
        expect 2 honecc cl tune problem.json
        assert_stderr 'problem.json: parameter way'
    done
    assert_absent ran
    write_problem '[0]'
    expect 2 honecc cl tune problem.json -o 'my kernel.cl'
    assert_stderr 'holds something else'
    sed -i 's/"OpenCL"/"CUDA"/' problem.json
    expect 2 honecc cl tune problem.json
    assert_stderr 'honecc tunes OpenCL'
}
