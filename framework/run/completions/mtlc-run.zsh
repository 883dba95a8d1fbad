#compdef mtlc-run
# Completion of mtlc-run for zsh. `mtlc-run --complete` does the thinking.
local -a typed lines whole open
local line word result=1
typed=("${(@Q)words[1,CURRENT-1]}" "${(Q)PREFIX}")
typed=("${(@)typed/#\~\//$HOME/}")
lines=("${(@f)$($typed[1] --complete "${(@)typed[2,-1]}" 2>/dev/null)}")

for line in "${(@)lines[2,-1]}"; do
    word=${line%%$'\t'*}
    line=${word//:/\\:}${${line#*$'\t'}:+:${line#*$'\t'}}
    if [[ $word == *= ]]; then open+=($line); else whole+=($line); fi
done
_describe mtlc-run whole -- open -S '' && result=0

case $lines[1] in
files) compset -P '*='; _files && result=0 ;;
folders) compset -P '*='; _files -/ && result=0 ;;
pipelines) _path_files -/ -g '*.(yaml|yml)' && result=0 ;;
esac
return result
