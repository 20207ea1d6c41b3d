# shellcheck shell=bash disable=SC2034,SC2154 # shared with the scripts that source this
# Says where results are kept. Each program has a folder under $results/expert or under
# $results/STRATEGY-BUDGET-SEED-ALLOW. The folder gets its name only once it is complete, and holds:
#
#   tuned.time, unseen.time   the paired timer's line against clang -O3: gain, low, high, pairs
#   without-memory.time       the same on the tuned input, for the recipe without its memory decisions
#   build, candidates         which build the expert's is, and the gains that it was chosen by
#   tuning.json, tuning.log   a tuning's standard output and standard error
#   honecc-recipe, seconds    its recipe, if there was a gain, and how long it took
#   alone.time                with ALONE_SECONDS, the timer's line for unpaired runs on the tuned input

budget=${BUDGET:-10m} strategy=${STRATEGY:-learning} seed=${SEED:-1} allow=${ALLOW-other-compiler}
results=$work/results
expert_results=$results/expert
tuning_results=$results/$strategy-$budget-$seed-${allow// /+}
random_results=$results/random-$budget-$seed-${allow// /+}

# first_field FILE: prints the gain in a timer's line, or - if there is no such file.
first_field() {
    if [[ -f $1 ]]; then cut -d ' ' -f 1 "$1"; else echo -; fi
}
