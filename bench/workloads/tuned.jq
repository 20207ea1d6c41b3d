# Sums the log for each node, and finds the largest replies and the busiest folders.
{
  nodes: (group_by(.node) | map({node: .[0].node, requests: length, bytes: (map(.bytes) | add),
                                 failed: (map(select(.status != 200)) | length)})),
  largest: (sort_by(-.bytes) | .[:20] | map(.path | join("/"))),
  folders: (reduce .[] as $request ({}; .[$request.path[0]] += 1) | to_entries | sort_by(-.value) | .[:50])
}
