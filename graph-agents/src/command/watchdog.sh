# shellcheck shell=sh
# Ends a command's process tree once standard input closes, however that comes about.
#
# $1 names a variable that only the command's environment has. The one line of input is the
# command's process id, which is also the id of its process group.

marker=$1
trap '' HUP INT TERM
read -r leader
read -r _

if [ -r /proc/self/stat ]; then
    born=$(awk '{ sub(/.*\) /, ""); print $20 }' "/proc/$$/stat")
    # Prints "id parent group" for each live process. None of the command's is older than this one.
    processes() {
        grep -sH '' /proc/[0-9]*/stat | awk -v born="$born" '
            { split($0, path, "/"); sub(/.*\) /, "") }
            $1 != "Z" && $20 >= born + 0 { print path[3], $2, $3 }'
    }
    # Prints the ids, of the processes on standard input, that have the marker.
    marked() {
        awk '{ print "/proc/" $1 "/environ" }' | xargs grep -lsF "$marker=" /dev/null | cut -d/ -f3
    }
else
    processes() {
        ps -ax -o pid=,ppid=,pgid=,stat= | awk '$4 !~ /^Z/ { print $1, $2, $3 }'
    }
    marked() {
        ps -axEww -o pid=,command= | awk -v marker="$marker" 'index($0, marker "=") { print $1 }'
    }
fi

# Prints what lives of: the ids in $1, the group, the marked processes, and all their descendants.
tree() {
    table=$(processes)
    roots="$1 $(echo "$table" | marked | tr '\n' ' ')"
    echo "$table" | awk -v roots="$roots" -v group="$leader" '
        BEGIN { for (n = split(roots, ids, " "); n > 0; n--) ours[ids[n]] = 1 }
        NF == 3 { parent[$1] = $2; if ($3 == group) ours[$1] = 1 }
        END {
            do {
                grew = 0
                for (id in parent) if (!(id in ours) && (parent[id] in ours)) { ours[id] = 1; grew = 1 }
            } while (grew)
            for (id in parent) if (id in ours) printf "%s ", id
        }'
}

signal() {
    # shellcheck disable=SC2086 # a list of ids
    kill -s "$1" $left
}

left=$(tree "$leader")
[ -n "$left" ] || exit 0

# Frozen first, so that no process sees another one end and goes on to its next step.
signal STOP
left=$(tree "$left")
signal TERM
signal CONT

# TERM lets programs remove their lock files. KILL follows after a second.
round=0
while left=$(tree "$left") && [ -n "$left" ]; do
    round=$((round + 1))
    [ "$round" -le 10 ] || { signal STOP; left=$(tree "$left"); signal KILL; }
    [ "$round" -le 50 ] || exit 1
    sleep 0.1
done
