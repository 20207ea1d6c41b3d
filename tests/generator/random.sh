# shellcheck shell=bash
# Seeded choices. Bash's $RANDOM differs between its versions, so this is a generator of its own.
# Results go to variables, because a subshell would lose the state.

seed_random() {
    # Squaring keeps the draws of neighbouring seeds from moving in step.
    random_state=$((($1 * 2654435761 + 12345) % 2147483647))
    random_state=$(((random_state * random_state + $1) % 2147483646 + 1))
}

# draw N: sets `drawn` to a number from 0 to N - 1.
draw() {
    random_state=$((random_state * 48271 % 2147483647))
    drawn=$(((random_state >> 8) % $1))
}

# chance PERCENT
chance() {
    draw 100
    ((drawn < $1))
}

# choose VARIABLE VALUE...
choose() {
    draw $(($# - 1))
    printf -v "$1" %s "${@:drawn + 2:1}"
}

# shuffle ARRAY
shuffle() {
    local -n shuffled=$1
    local i held
    for ((i = ${#shuffled[@]} - 1; i > 0; i--)); do
        draw $((i + 1))
        held=${shuffled[i]}
        shuffled[i]=${shuffled[drawn]}
        shuffled[drawn]=$held
    done
}
