# Completion of @VERSION@ for bash.

# SUBCOMMAND|KIND|NAME|TAKES|HELP
_honecc_rows=(
@HELP@
)

_honecc_offer() { mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen "$@"); }

# _honecc_value TAKES WORD
_honecc_value() {
    case $1 in
    one\ *) _honecc_offer -W "${1#* }" -- "$2" ;;
    some\ *) _honecc_offer -P "${2%"${2##*,}"}" -W "${1#* }" -- "${2##*,}" ;;
    file | folder | command)
        compopt -o filenames
        local -A flag=([file]=-f [folder]=-d [command]=-c)
        _honecc_offer "${flag[$1]}" -- "$2"
        ;;
    esac
}

# Completes another program's command line, which starts at the word with this index.
_honecc_other() {
    if declare -F _command_offset >/dev/null; then
        _command_offset "$1"
    elif (($1 == COMP_CWORD)); then
        _honecc_value command "$2"
    else
        compopt -o default
    fi
}

_honecc() {
    local word=$2 before=$3 subcommand=${COMP_WORDS[1]} row command kind name takes i
    local subcommands='' verbs='' arguments='' rest=''
    local -A options=()
    COMPREPLY=()
    for row in "${_honecc_rows[@]}"; do
        command=${row%%|*} row=${row#*|} && kind=${row%%|*} row=${row#*|} && name=${row%%|*} row=${row#*|}
        takes=${row%%|*}
        [[ $kind != about ]] || subcommands+=" $command"
        [[ $command == "$subcommand" ]] || continue
        case $kind in
        verb) verbs+=" $name" ;;
        word) arguments=$takes ;;
        rest) rest=$takes ;;
        option | repeated) options[$name]=$takes ;;
        esac
    done

    if ((COMP_CWORD == 1)); then
        _honecc_offer -W "$subcommands help --help --version" -- "$word"
        [[ -z $word ]] || mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -c -- "$word" |
            grep -E '(^|[-/])(clang|clang\+\+|gcc|g\+\+|cc|c\+\+|ccache)(-[0-9.]+)?$')
        return
    elif [[ $subcommand == help ]]; then
        ((COMP_CWORD > 2)) || _honecc_offer -W "$subcommands" -- "$word"
        return
    elif ((${#options[@]} == 0)); then
        _honecc_other 1 "$word"
        return
    fi

    for ((i = 2; i < COMP_CWORD; i++)); do
        [[ ${COMP_WORDS[i]} == -- ]] || continue
        if [[ $rest == command ]]; then _honecc_other $((i + 1)) "$word"; else compopt -o default; fi
        return
    done
    # bash splits --name=value into three words.
    [[ $before != = ]] || before=${COMP_WORDS[COMP_CWORD - 2]}
    if [[ $before && ${options[$before]-} ]]; then
        _honecc_value "${options[$before]}" "$word"
    elif [[ $verbs && $word != -* ]] && ((COMP_CWORD == 2)); then
        _honecc_offer -W "$verbs" -- "$word"
    elif [[ $word == -* || -z $arguments$rest ]]; then
        _honecc_offer -W "${!options[*]}" -- "$word"
    else
        _honecc_value "${arguments:-$rest}" "$word"
    fi
}

complete -F _honecc honecc
