# Rewrites the log lines of `generate records` in the format that the variable `format` names.

{
    stamp = $1; node = $2
    split($4, parts, /[\/?=]/)
    folder = parts[2]; page = parts[3]; id = parts[5]
    status = substr($5, 8); bytes = substr($6, 7)
}

format == "json" {
    printf "%s{\"time\":%s,\"node\":\"%s\",\"path\":[\"%s\",\"%s\"],", NR == 1 ? "[" : ",", stamp, node, folder, page
    printf "\"id\":\"%s\",\"status\":%s,\"bytes\":%s}\n", id, status, bytes
}

format == "yaml" {
    printf "- time: %s\n  node: %s\n  path:\n    - %s\n    - %s\n", stamp, node, folder, page
    printf "  id: \"%s\"\n  reply:\n    status: %s\n    bytes: %s\n", id, status, bytes
}

format == "flow" {
    printf "--- {time: %s, node: &n '%s', from: *n, path: [%s, %s], note: \"id\\t%s\"} # %s\n", stamp, node, folder, page, id, bytes
}

format == "c" {
    printf "int f%s(int %s_a,char*%s_b){if(%s_a>%s)return g(%s,%s_b);", id, folder, page, folder, status, bytes, page
    printf "for(int i=0;i<%s;i++){switch(i&3){case 0:h(\"%s\");break;default:%s_a+=i;}}return 0;}\n", bytes, node, folder
}

format ~ /^ninja/ && NR == 1 {
    print "flags = -O2 -Wall\nrule cc\n  command = cc $flags -c $in -o $out\nrule ar\n  command = ar rcs $out $in"
}

format ~ /^ninja/ {
    object = "out/" node "/" folder "/" page NR ".o"
    printf "build %s: cc src/%s/%s.c | include/%s.h\n", object, folder, page, folder
    if (format == "ninja-variables")
        printf "  flags = $flags -DID=%s -DSIZE=%s -I%s/../%s\n", id, bytes, node, folder
    members = members " " object
    if (NR % 50 == 0) {
        printf "build lib%d.a: ar%s\n", NR, members
        libraries = libraries " lib" NR ".a"
        members = ""
    }
}

END {
    if (format == "json")
        print "]"
    if (format ~ /^ninja/)
        print "build all: phony" libraries
}
