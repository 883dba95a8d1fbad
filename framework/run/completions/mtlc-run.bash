# Completion of mtlc-run for bash. `mtlc-run --complete` does the thinking.
_mtlc_run() {
    # Bash has cut the words at = and :, and replaces only the last piece, which is $2.
    local line=${COMP_LINE:0:COMP_POINT} piece words=() i
    for ((i = 0; i <= COMP_CWORD; i++)); do
        [[ $i == 0 || $line == [[:space:]]* ]] && words+=("")
        line=${line#"${line%%[![:space:]]*}"}
        piece=${line:0:${#COMP_WORDS[i]}}
        line=${line:${#piece}}
        words[-1]+=$piece
    done
    # Only quotes and a leading ~ are undone, so nothing that was typed is run.
    local kept=$((${#words[-1]} - ${#2}))
    words=("${words[@]//[\"\'\\]/}")
    words=("${words[@]/#\~\//$HOME/}")

    local paths word
    COMPREPLY=()
    {
        read -r paths
        while IFS=$'\t' read -r word _; do
            COMPREPLY+=("${word:kept}")
        done
    } < <("${words[0]}" --complete "${words[@]:1}" 2>/dev/null)

    [[ ${COMPREPLY[0]-} == *= ]] && compopt -o nospace
    case $paths in
    files) compopt -o default ;;
    folders) compopt -o dirnames ;;
    pipelines)
        compopt -o filenames -o plusdirs
        mapfile -t -O ${#COMPREPLY[@]} COMPREPLY < <(
            compgen -f -X '!*.yaml' -- "$2"
            compgen -f -X '!*.yml' -- "$2"
        )
        ;;
    esac
}
complete -F _mtlc_run mtlc-run
