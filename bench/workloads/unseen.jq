# Takes a text apart: the lengths of its words, and the words that read the same backwards.
split(" ") | map(ltrimstr("\n") | rtrimstr(",") | ascii_downcase)
| {
    lengths: (map(length | tostring) | sort | group_by(.) | map({(.[0]): length}) | add),
    palindromes: (unique | map(select((explode | reverse | implode) == .)))
  }
