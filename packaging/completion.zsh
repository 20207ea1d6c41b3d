#compdef honecc
# Completion of @VERSION@ for zsh.

# SUBCOMMAND|KIND|NAME|TAKES|HELP
local -a rows=(
@HELP@
)
local -a field subcommands verbs specs compilers expl
local row takes action help argument rest dashes=${words[(i)--]}

for row in $rows; do
    field=("${(@s:|:)row}")
    takes=$field[4] help=${(j:|:)field[5,-1]}
    [[ $field[2] != about ]] || subcommands+=("$field[1]:$help")
    [[ $field[1] == "$words[2]" ]] || continue
    case $takes in
    one\ *) action="(${takes#* })" ;;
    some\ *) action="_sequence compadd - ${takes#* }" ;;
    file) action=_files ;;
    folder) action='_files -/' ;;
    command) action=_cmdstring ;;
    *) action=' ' ;;
    esac
    case $field[2] in
    verb) verbs+=($field[3]) ;;
    word) argument=$action ;;
    rest) rest=$takes ;;
    option | repeated)
        specs+=("${${(M)field[2]:#repeated}:+*}$field[3]${takes:+${${(M)field[3]:#--*}:+=}}[${help//(#m)[\[\]:\\]/\\$MATCH}]${takes:+:value:$action}")
        ;;
    esac
done

if ((CURRENT == 2)); then
    compilers=(${(k)commands[(I)(*-|)(clang|clang++|gcc|g++|cc|c++|ccache)(|-[0-9.]##)]})
    subcommands+=('help:show the subcommands, or the options of one' '--help:show the subcommands' '--version:show the version')
    _alternative 'subcommands:subcommand:{_describe subcommand subcommands}' 'compilers:compiler:compadd -a compilers'
elif [[ $words[2] == help ]]; then
    ((CURRENT == 3)) && _describe subcommand subcommands
elif ((!$#specs)); then
    compset -n 2 && _normal
elif ((dashes < CURRENT)) && [[ $rest == command ]]; then
    compset -n $((dashes + 1)) && _normal
elif ((dashes < CURRENT)); then
    _files
else
    ((!$#verbs)) || specs+=("1:action:($verbs)")
    [[ -z $argument ]] || specs+=("*:argument:$argument")
    [[ $argument$verbs || $rest != command ]] || specs+=('*::command:_normal')
    compset -n 2 && _arguments $specs
fi
