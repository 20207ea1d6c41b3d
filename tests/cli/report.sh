# shellcheck shell=bash
# `report`, as Chromium shows it.

MARKUP='"'"'"'><img src=x onerror=alert(1)>&amp;<!--'

# Results of every kind, as the first release that had them wrote them.
released_results() {
    mkdir -p .honecc
    cp -R "$TESTS/fixtures/released/results-1" .honecc/results
}

# Writes the report, and leaves in $OUT what the browser finds in it.
browse() {
    local options=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
        --disable-component-update --disable-sync --allow-file-access-from-files --user-data-dir="$TOP/browser")
    command -v chromium >/dev/null || skip "Chromium is not installed"
    ((EUID)) || options+=(--no-sandbox)
    expect 0 honecc report -o "$TOP/page.html"
    cp "$TESTS/fixtures/inspect-page.html" "$TOP"
    chromium "${options[@]}" --dump-dom "file://$TOP/inspect-page.html" 2>"$ERR" |
        sed -n 's,.*<pre id="found">\(.*\)</pre>.*,\1,p' | base64 -d >"$OUT"
    assert_json '.fetched == 0 and .overflow == 0'
    assert_json '.tags - ["img", "script", "link", "iframe"] == .tags and all(.attributes[]; test("^(on|src)") | not)'
}

test_the_page_of_a_tuning_has_its_figures_and_keeps_names_as_text() {
    copy_counter
    local name="${MARKUP}.c"
    mv work.c "$name"
    printf '%s\n' "for f in ./*.c; do $CLANG -O2 -c \"\$f\" -o \"\$f.o\"; done; $CLANG -O2 ./*.o -o app" >build.sh
    MAKE='sh build.sh' tune_counter --evals 2
    cp "$OUT" "$TOP/tuning"
    browse
    assert_json '.sections | keys == ["tune"]'
    assert_json ".sections.tune.headline | (capture(\"^(?<gain>[0-9.]+)× faster \\\\(\").gain | tonumber)
        - $(jq .gain "$TOP/tuning") | fabs < 0.01"
    assert_json '.sections.tune.headings - ["Where the time goes"] == ["Gain over time", "Both sides\u0027 measurements", "Peak memory", "Hot code", "Decisions", "Candidates"]'
    # The baseline is several times slower, so each of its marks stands above all of the other side's.
    assert_json ".sections.tune.charts[1] | (.rings | length) == $(jq '.measurements | length' "$TOP/tuning")
        and (.rings | max) < (.squares | min)"
    jq -e --arg name "$name" '.sections.tune.text | contains($name) and test("lto = ")' "$OUT" >/dev/null
    jq -e '([.proposers[].candidates] | add) == .candidates and .proposers[0].name == "stock" and .proposers[0].wins > 0' "$TOP/tuning"

    # A colleague's clone has only the recipe.
    rm -r .honecc
    expect 0 honecc report --json
    assert_json '.sections == ["recipe"] and .file == "honecc-report.html"'
    grep -q '× faster' honecc-report.html
}

test_every_kind_of_result_is_readable_on_a_phone_in_light_and_dark() {
    released_results
    browse
    assert_json '.sections | keys == ["cl-tune", "omp-fix", "omp-trace", "omp-tune", "train", "tune", "verify"]'
    assert_json '.paper > 0.8 and .dark.paper < 0.1 and .contrast >= 4.5 and .dark.contrast >= 4.5'
    assert_json '.sections["omp-trace"].headline == "209.7 MB in 400 copies, with 4 findings"'
    assert_json '.sections["cl-tune"].text | contains("items.x=16") and contains("__kernel")'
    assert_json '.sections.tune.charts | map(.title) == ["Gain over time", "Both sides\u0027 measurements", "The trade-off"]'
    assert_json '.sections.train.charts[0].squares | length > 1'
}

test_markup_in_any_text_of_a_result_stays_text() {
    released_results
    local file
    for file in .honecc/results/*; do
        jq --arg markup "$MARKUP" 'walk(if type == "string" then . + $markup + "x" * 300 else . end)' "$file" >"$TOP/edited"
        mv "$TOP/edited" "$file"
    done
    browse
    jq -e --arg markup "$MARKUP" '.sections | length == 7 and all(.text | contains($markup))
        and (.["cl-tune"].text | contains("product" + $markup))' "$OUT" >/dev/null
}

test_figures_of_any_size_or_type_make_a_page() {
    local value file
    for value in 0 -1e300 1e300 1e-300 null '"text"' '[]'; do
        rm -rf .honecc
        released_results
        for file in .honecc/results/*; do
            jq "walk(if type == \"number\" then $value else . end) | .version = 1" "$file" >"$TOP/edited"
            mv "$TOP/edited" "$file"
        done
        expect 0 honecc report -o -
        ! grep -oE '<[^>]*\b(nan|inf)\b[^>]*>' "$OUT" || fail "a chart is broken by $value"
    done
}

test_a_report_overwrites_nothing_else_and_says_what_it_cannot_read() {
    expect 2 honecc report
    assert_stderr 'nothing to report'
    assert_absent honecc-report.html
    released_results
    echo mine >index.html
    expect 2 honecc report -o index.html
    [[ $(<index.html) == mine ]]
    expect 2 honecc report -o absent/page.html
    expect 0 honecc report -o 'a page.html'
    expect 0 honecc report -o 'a page.html'

    sed -i 's/"version": 1/"version": 2/' .honecc/results/tune.json
    cp .honecc/results/tune.json "$TOP/newer"
    expect 2 honecc report
    assert_stderr 'tune.json is from a newer honecc'
    echo 'int main(void) { return 0; }' >main.c
    expect 0 honecc tune --build "$CLANG -O3 main.c -o app" --run './app && sleep 0.05' --evals 1 --strategy random
    assert_stderr 'will not show this result'
    assert_same .honecc/results/tune.json "$TOP/newer"
    echo '{' >.honecc/results/tune.json
    expect 2 honecc report
    assert_stderr 'tune.json cannot be read'
}
