# Turns a page of the manual into the Markdown of a man page. Headings go up a level, links name other
# man pages, and each row of a table becomes a tagged paragraph, since a terminal is narrow.
#
# `name` is this page's NAME.SECTION, and `names` lists PAGE=NAME.SECTION, with semicolons.

function reference(page, target) {
    target = page in man_name ? man_name[page] : "mtlc-" page ".7"
    return "**" substr(target, 1, length(target) - 2) "**(" substr(target, length(target)) ")"
}

function unlink(text, done, link, label, page) {
    while (match(text, /\[[^][]+\]\([^ )]+\)/)) {
        done = done substr(text, 1, RSTART - 1)
        link = substr(text, RSTART, RLENGTH)
        text = substr(text, RSTART + RLENGTH)
        label = substr(link, 2, index(link, "](") - 2)
        page = substr(link, length(label) + 4)
        if (page ~ /^http/)
            label = link
        else if (page ~ /^[a-z-]+\.md/ && sub(/\.md.*/, "", page))
            label = label " (" reference(page) ")"
        done = done label
    }
    return done text
}

function split_row(row, cells, count, i) {
    gsub(/\\\|/, "\001", row)
    count = split(row, cells, / *\| */) - 1
    for (i = 2; i <= count; i++)
        gsub(/\001/, "|", cells[i])
    return count
}

function print_row(row, cells, count, i, text) {
    count = split_row(row, cells)
    for (i = 3; i <= count; i++) {
        if (cells[i] == "")
            continue
        text = text (text == "" ? "" : "  \n  ")
        text = text (count == 3 || heads[i] ~ /^(Meaning|Result|)$/ ? "" : "*" heads[i] ":* ") cells[i]
    }
    print (cells[2] == "" ? "-" : cells[2]) "\n: " (text == "" ? "-" : text) "\n"
}

BEGIN {
    count = split(names, pairs, /[;=]/)
    for (i = 1; i < count; i += 2)
        man_name[pairs[i]] = pairs[i + 1]
    title = substr(name, 1, length(name) - 2)
    print "title: " toupper(title) "\nsection: " substr(name, length(name))
    print "source: mtlc " version "\nvolume: The mtlc manual\n"
}

# The description starts after the title, or after a synopsis that follows it.
/^<!-- generated: synopsis/ { print "# SYNOPSIS"; undescribed = 0; in_synopsis = 1 }
in_synopsis && /^<!-- end/ { in_synopsis = 0; undescribed = 1; next }
undescribed && NF { print "# DESCRIPTION\n"; undescribed = 0 }

/^```/ { in_code = !in_code; print; next }
in_code { print; next }
/^<!--.*-->$/ { next }

/^# / {
    summary = substr($0, 3)
    gsub(/`/, "", summary)
    print "# NAME\n\n" title (title == "mtlc-cc" ? ", mtlc-c++" : "") " - " summary
    undescribed = 1
    next
}
/^## / { gsub(/`/, ""); print "# " toupper(substr($0, 4)); next }
/^###/ { print unlink(substr($0, 2)); next }

/^\|/ {
    if (++rows == 1)
        split_row($0, heads)
    else if (rows > 2)
        print_row(unlink($0))
    next
}
{ rows = 0; print unlink($0) }

END {
    if (name != "mtlc-run.1")
        print "\n# SEE ALSO\n\n" reference("command-line")
}
