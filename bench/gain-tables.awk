# Prints two tables of gains for bench/board: one for the tuned input and one for the unseen input.
#
# A line of input is a program, 1 if it is one of the eight C programs, 1 if it is on the wider
# scoreboard, the expert's build, honecc's candidates, for each input the gains of the expert, random
# search and honecc, and honecc's gain on the tuned input without memory decisions. A dash stands for
# a missing value.

BEGIN {
    COLUMNS = split("expert random honecc over_expert without_memory", columns)
    group_name["c"] = "the eight C programs"
    group_name["wider"] = "the fourteen real programs"
    group_name["all"] = "all"
}

{
    program[NR] = $1
    member["c", NR] = $2
    member["wider", NR] = $3
    member["all", NR] = 1
    size["c"] += $2
    size["wider"] += $3
    size["all"]++
    build[NR] = $4
    candidates[NR] = $5
    read_gains("tuned", 6, $12)
    read_gains("unseen", 9, "-")
}

END {
    print_table("tuned")
    print ""
    print_table("unseen")
    print_shares("c")
    print_shares("wider")
    print_shares("all")
}

function ratio(own, expert) {
    return own == "-" || expert == "-" ? "-" : own / expert
}

function read_gains(input, field, without_memory,    expert, honecc) {
    gain[input, NR, "expert"] = expert = $field
    gain[input, NR, "random"] = $(field + 1)
    gain[input, NR, "honecc"] = honecc = $(field + 2)
    gain[input, NR, "over_expert"] = ratio(honecc, expert)
    gain[input, NR, "without_memory"] = ratio(without_memory, expert)
}

function print_table(input,    row) {
    printf "| gain over `clang -O3`, %s input | expert's build | random search, %s | honecc, %s ", input, budget, budget
    print "| honecc over expert | the same without memory decisions |" (input == "tuned" ? " candidates |" : "")
    print "| --- | --- | --- | --- | --- | --- |" (input == "tuned" ? " --- |" : "")
    for (row = 1; row <= NR; row++)
        print_row(input, row)
    print_means(input, "c")
    print_means(input, "wider")
    print_means(input, "all")
}

function print_row(input, row,    i, value, cell) {
    printf "| %s |", program[row]
    for (i = 1; i <= COLUMNS; i++) {
        value = gain[input, row, columns[i]]
        cell = value == "-" ? "-" : sprintf("%.3f", value)
        if (input == "tuned" && columns[i] == "expert" && value != "-")
            cell = cell " (" build[row] ")"
        printf " %s |", cell
    }
    print (input == "tuned" ? " " candidates[row] " |" : "")
}

# Sets `counted` to the number of the group's programs that have a figure.
function sum_of_logs(input, group, column,    row, sum) {
    counted = 0
    for (row = 1; row <= NR; row++) {
        if (member[group, row] && gain[input, row, column] != "-") {
            sum += log(gain[input, row, column])
            counted++
        }
    }
    return sum
}

function shortfall(group) {
    return counted < size[group] ? " (" counted " of " size[group] ")" : ""
}

function print_means(input, group,    i, sum) {
    printf "| geometric mean, %s |", group_name[group]
    for (i = 1; i <= COLUMNS; i++) {
        sum = sum_of_logs(input, group, columns[i])
        printf " %s |", counted ? sprintf("%.3f", exp(sum / counted)) shortfall(group) : "-"
    }
    print (input == "tuned" ? " |" : "")
}

# The share is a ratio of mean log gains, and means nothing where there was no gain.
function print_shares(group,    i, tuned, unseen) {
    printf "| share of the gain that remains, %s |", group_name[group]
    for (i = 1; i <= COLUMNS; i++) {
        tuned = sum_of_logs("tuned", group, columns[i])
        unseen = sum_of_logs("unseen", group, columns[i])
        printf " %s |", (tuned > 0 && counted ? sprintf("%.0f%%", 100 * unseen / tuned) shortfall(group) : "-")
    }
    print ""
}
