# Completion of mtlc-run for fish. `mtlc-run --complete` does the thinking.
function __mtlc_run_ask
    set -l words (commandline -opc | string replace -r '^~/' "$HOME/")
    set -l word (commandline -ct)
    $words[1] --complete $words[2..] "$word" 2>/dev/null
end

function __mtlc_run_words
    set -l lines (__mtlc_run_ask)
    string join \n -- $lines[2..]
    switch "$lines[1]"
        case folders
            __fish_complete_directories (commandline -ct)
        case pipelines
            __fish_complete_path (commandline -ct) | string match -re '(/|\.ya?ml)(\t|$)'
    end
end

function __mtlc_run_wants_files
    set -l lines (__mtlc_run_ask)
    test "$lines[1]" = files
end

complete -c mtlc-run -f -a '(__mtlc_run_words)'
complete -c mtlc-run -F -n __mtlc_run_wants_files
