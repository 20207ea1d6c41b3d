# shellcheck shell=bash
# `--cluster` and `worker`, on the real Makeflow and Work Queue.
# default labels: plain

PASSWORD=$XDG_DATA_HOME/honecc/cluster-password

need_engine() {
    PATH=$PATH:$ENGINE/bin
    command -v makeflow >/dev/null || skip "Makeflow is not installed: scripts/setup cluster"
    need_mounts
}

# Runs the calling test again, with a network and processes that nothing else can see. The coordinator is
# 10.7.0.1.
own_network() {
    need_engine
    if [[ ! ${OWN_NETWORK-} ]]; then
        local flags=(--net --pid --fork --kill-child --mount-proc) status=0
        ((EUID == 0)) || flags+=(--map-current-user --keep-caps)
        unshare "${flags[@]}" ip link add type veth || skip "this machine allows no networks of one's own"
        OWN_NETWORK=yes unshare "${flags[@]}" "$TESTS/run-one" "$BUILD" cluster "${FUNCNAME[1]#test_}" || status=$?
        exit $status
    fi
    ip link set lo up
    ip address add 10.7.0.1/32 dev lo
    mkdir -p "$TOP/home/my project"
    cd "$TOP/home/my project" || exit
}

has_own_network() { [[ $(readlink "/proc/$1/ns/net") != $(readlink /proc/self/ns/net) && $(<"/proc/$1/comm") == sleep ]]; }

# add_machine N: makes the machine mN, behind the link linkN. It has none of the coordinator's files.
add_machine() {
    # shellcheck disable=SC2016
    unshare --net --mount --uts sh -c 'mount -t tmpfs none "$1" && hostname "$2" && exec sleep 999' - "$TOP/home" "m$1" &
    MACHINES[$1]=$!
    wait_until has_own_network $!
    ip link add name "link$1" type veth peer name eth0 netns $!
    ip link set "link$1" up
    ip route add "10.7.$1.2" dev "link$1"
    run_on "$1" sh -c "ip link set lo up && ip link set eth0 up && ip address add 10.7.$1.2 peer 10.7.0.1 dev eth0"
}

# run_on N COMMAND...
run_on() { nsenter --target "${MACHINES[$1]}" --net --mount --uts "${@:2}"; }

# Without the rights that the test has taken for itself.
PLAINLY=(setpriv --ambient-caps=-all --inh-caps=-all)

# start_worker N [NAME=VALUE...]: starts one in the background, whose process is ${WORKERS[N]}.
start_worker() {
    nsenter --target "${MACHINES[$1]}" --net --mount --uts "${PLAINLY[@]}" \
        env "${@:2}" honecc worker 10.7.0.1:9123 --jobs 1 2>"$TOP/worker$1" &
    WORKERS[$1]=$!
}

# start_coordinator OPTION...: starts a tuning in the background, whose process is $COORDINATOR.
start_coordinator() {
    : >"$ERR"
    "${PLAINLY[@]}" honecc tune --build "${BUILD_COMMAND:-$MAKE}" --run "$RUN" --strategy random \
        --cluster wq --json "$@" >"$OUT" 2>"$ERR" &
    COORDINATOR=$!
}

stderr_has_or_ended() { grep -qE -- "$1" "$ERR" || ! kill -0 "$COORDINATOR"; }
wait_for_stderr() { wait_until stderr_has_or_ended "$1" && assert_stderr "$1"; }
coordinator_succeeds() { wait "$COORDINATOR" || fail "the tuning ended with $?"; }

# worker_ends N STATUS PATTERN
worker_ends() {
    local status=0
    wait "${WORKERS[$1]}" || status=$?
    ((status == $2)) && grep -qE -- "$3" "$TOP/worker$1" && return
    fail "worker $1 ended with $status: $(<"$TOP/worker$1")"
}

test_odd_names_and_commands_arrive_intact_and_the_winner_is_confirmed_by_the_coordinator() {
    need_engine
    local odd=$'it\'s "$odd" `name`\nof caf\xe9'
    mkdir "$TOP/a \$b 'c'" "$TOP/inputs" && cd "$TOP/a \$b 'c'" || exit
    copy_counter
    echo 10000000 >"$odd"
    echo 0 >"$TOP/inputs/\$more"
    local run
    # shellcheck disable=SC2016
    run=$(printf './app $(($(cat it*) + $(cat %q))) && ls it* && echo %q' "$TOP/inputs/\$more" "'\"\$x")
    # Names that mean something else to Makeflow.
    export MEMORY=999999999 DISK=999999999 GPUS=9 MAKEFLOW_OUTPUTS=nothing MAKEFLOW_MAX_LOCAL_JOBS=1
    expect 0 honecc tune --build "$MAKE -C $(printf %q "$PWD")" --run "$run" --strategy local --evals 4 \
        --cluster local --batch 3 --send "$TOP/inputs" --json
    assert_json '.verdict == "gain" and .candidates == 4 and .rejected == 0'
    assert_stderr_lacks 'worker|task'
    assert_shipped_was_measured
    assert_absent .honecc/cluster
    [[ -z $(ls "$TMPDIR") ]] || fail "it has left $(ls "$TMPDIR")"
}

# labels: sanitized
test_workers_compare_written_files_and_leave_out_those_that_vary() {
    need_engine
    cp "$TESTS/fixtures/misbehave.c" main.c
    earlier_recipe '{"opt": "s"}'
    MAKE="$CLANG -O2 main.c -o app" RUN='./app wrong >result; date +%s >log' tune_counter --evals 1 --cluster local --batch 1
    assert_json '.rejected_by.output == 1 and .cluster.tasks > 0 and .files_left_out == ["log"]'
    assert_stderr_lacks 'checksum'
}

# Each pair of runs in the results that have reached the coordinator, as its costs.
pairs_in() { cat "$1"/*/result.* | grep -aoP '"costs":\[\K[^]]*'; }
has_results() { (($(pairs_in .honecc/cluster | wc -l) > 0)); }
trials_reach() { (($(query_store 'SELECT count(*) FROM trials') >= $1)); }

each_pair_counts_once() {
    local a b
    while IFS=, read -r a b; do
        [[ $(query_store "SELECT count(*) FROM pairs WHERE abs(cost_a - $a) + abs(cost_b - $b) < 1e-12") == 1 ]] ||
            fail "the pair $a, $b is not in the store just once"
    done < <(pairs_in "$TOP/left")
}

# labels: plain waits
test_a_killed_worker_and_a_cut_link_lose_no_candidate() {
    own_network
    copy_counter
    # shellcheck disable=SC2016
    RUN='[ -z "$HOLD" ] || { touch "$HOLD"; sleep 999; }; exec ./app 10000000'
    add_machine 1 && add_machine 2 && add_machine 3
    BUILD_COMMAND='make -B CC=gcc' start_coordinator --evals 4
    wait_for_stderr 'waiting for workers'
    assert_stderr 'honecc worker [^ ]+:9123'
    start_worker 1 HOLD="$TOP/held1" && start_worker 2 HOLD="$TOP/held2"
    wait_until test -e "$TOP/held1" -a -e "$TOP/held2"
    kill -KILL "${WORKERS[1]}"
    ip link set link2 down
    start_worker 3
    coordinator_succeeds
    assert_json '.candidates == 4'
    [[ $(query_store "SELECT count(*), count(DISTINCT point) FROM trials") == '4|4' ]]
    [[ $(query_store "SELECT count(*) = count(DISTINCT binary_b || cost_a || cost_b) FROM pairs") == 1 ]]
    # Neither the coordinator nor a worker has tried to reach an address that it was not given.
    [[ $({ cat /proc/net/snmp; run_on 3 cat /proc/net/snmp; } | awk '/^Udp: [0-9]/ { sent += $5 } END { print sent }') == 0 ]]
    kill -TERM "${WORKERS[3]}"
    worker_ends 3 130 'helping to tune in .*/my project'
}

two_tasks_run() { (($(cat /proc/[0-9]*/cmdline | tr '\0' ' ' | grep -oE 'sh run task\.[0-9]+' | sort -u | wc -l) > 1)); }

# labels: plain waits
test_a_worker_uses_each_core_that_it_provides_though_its_disk_fills() {
    own_network
    (($(nproc) > 1)) || skip "this machine has one core"
    copy_counter
    start_coordinator --evals 999
    wait_for_stderr searching
    "${PLAINLY[@]}" honecc worker 10.7.0.1 --jobs 2 2>"$TOP/worker1" &
    WORKERS[1]=$!
    wait_until trials_reach 1
    # Work Queue looks at the disk every five seconds.
    head -c 200M /dev/zero >"$TOP/filling" && sleep 7
    wait_until two_tasks_run
    kill -TERM "$COORDINATOR" "${WORKERS[1]}"
    wait
}

parent_of() { cut -d' ' -f4 "$1/stat"; }
all_gone() { local process; for process; do [[ ! -e $process ]] || return; done; }

# kill_coordinator PROCESS...: as on a busy machine, where Makeflow outlives it by a moment. The gates
# that stand open then read the end of their pipe in place of a name.
kill_coordinator() {
    local keeper gates=() reader
    keeper=$(for reader in $(processes_named honecc-tunnel); do
        ! grep -qa serve "$reader/cmdline" || parent_of "$reader"
    done)
    for reader in $(processes_named head); do gates+=("/proc/$(parent_of "$reader")"); done
    [[ $(<"/proc/$keeper/comm") == keeper && ${#gates[@]} -gt 0 ]] || fail "no gate stands open"
    kill -STOP "$keeper"
    kill -KILL "$COORDINATOR" "$@"
    wait "$COORDINATOR" || true
    wait_until all_gone "${gates[@]}"
    kill -CONT "$keeper"
    wait_until all_gone "/proc/$keeper"
}

# labels: plain waits
test_a_killed_coordinator_loses_no_result_and_counts_none_twice() {
    own_network
    copy_counter
    add_machine 1 && add_machine 2 && add_machine 3
    start_coordinator --evals 999
    wait_for_stderr searching
    start_worker 1 && start_worker 2 && start_worker 3
    wait_until trials_reach 1
    # Makeflow goes on bringing results back, which honecc has no chance to take.
    until kill -STOP "$COORDINATOR" && sleep 3 && has_results; do
        kill -CONT "$COORDINATOR" && sleep 0.3
    done
    kill_coordinator "${WORKERS[1]}" "${WORKERS[2]}"
    [[ -d .honecc/cluster/new ]] || fail "a gate has carried off the tasks that wait"
    cp -a .honecc/cluster "$TOP/left"
    # The second time is as if it had been killed between storing those results and removing them.
    for _ in 1 2; do
        rm -rf .honecc/cluster && cp -a "$TOP/left" .honecc/cluster
        start_coordinator --evals 1
        coordinator_succeeds
        assert_json '.resumed >= 1'
        each_pair_counts_once
    done
}

# labels: plain waits
test_only_a_worker_with_the_password_and_a_like_machine_gets_work() {
    own_network
    copy_counter
    mkdir "$TOP/ours" "$TOP/theirs"
    ln -s "$(command -v "$CLANG")" "$TOP/ours/cc" && ln -s "$(command -v gcc)" "$TOP/theirs/cc"
    add_machine 1 && add_machine 2 && add_machine 3
    # With a project's name, the engine would ask for the address of its catalogue.
    PATH=$TOP/ours:$PATH BUILD_COMMAND='make -B CC=cc' WORK_QUEUE_NAME=project WORK_QUEUE_MANAGER_MODE=catalog \
        start_coordinator --evals 2
    wait_for_stderr 'waiting for workers'
    [[ $(stat -c %a "$PASSWORD") == 600 && $(wc -c <"$PASSWORD") -gt 32 ]]

    mkdir -p "$TOP/other/honecc" "$TOP/stranger"
    (umask 077 && echo 'not the password of the coordinator' >"$TOP/other/honecc/cluster-password")
    start_worker 1 XDG_DATA_HOME="$TOP/other"
    worker_ends 1 1 "does not accept this machine's password"
    # Work Queue's own worker, also with the password, and also from the coordinator's own machine.
    run_on 1 timeout 2 work_queue_worker -d all -s "$TOP/stranger" -P "$PASSWORD" 10.7.0.1 9123 >"$TOP/stranger.log" 2>&1 &
    timeout 2 work_queue_worker -d all -s "$TOP/stranger" 127.0.0.1 9123 >"$TOP/local.log" 2>&1 || true
    wait $! || true
    grep -q 'connected to' "$TOP/stranger.log"
    grep -q 'connected to' "$TOP/local.log"
    ! grep -qE 'kit\.|task\.|helping' "$TOP"/{stranger.log,local.log,worker1} || fail "a stranger has got work"
    ! grep -q '^[0-9].* WORKER ' .honecc/cluster/*/*.tr || fail "Work Queue has heard of a stranger"
    ! grep -q '^[0-9].*TASK.*RUNNING' .honecc/cluster/*/*.tr || fail "a task has been given out"

    sed -E 's/^(model name|CPU part)(.*): .*/\1\2: Abacus/' /proc/cpuinfo >"$TOP/cpuinfo"
    run_on 2 mount --bind "$TOP/cpuinfo" /proc/cpuinfo
    start_worker 2 PATH="$TOP/ours:$PATH" && start_worker 3 PATH="$TOP/theirs:$PATH"
    wait_for_stderr 'leaving out the worker m2: its processor is .*Abacus'
    ! grep -qsFf "$PASSWORD" /proc/[0-9]*/{cmdline,environ} || fail "the password can be seen"
    ! grep -rqsFf "$PASSWORD" --devices=skip . || fail "the password is in the project"
    wait_for_stderr "leaving out the worker m3: its compiler is gcc [0-9.]+, and the coordinator's is clang"
    worker_ends 2 1 'left out: its processor'
    worker_ends 3 1 'left out: its compiler'
    grep -q '^[0-9].* WORKER ' .honecc/cluster/*/*.tr
    [[ $(query_store 'SELECT count(*) FROM trials') == 0 ]]
    [[ $(awk '/^Ip: [0-9]/ { print $13 }' /proc/net/snmp) == 0 ]] || fail "the coordinator has looked for another host"
    kill -INT "$COORDINATOR"
    wait "$COORDINATOR" || true

    # As Notepad would save it.
    (umask 077 && printf '\xef\xbb\xbf%s\r\n' "$(<"$PASSWORD")" >"$TOP/other/honecc/cluster-password")
    start_worker 2 PATH="$TOP/ours:$PATH" XDG_DATA_HOME="$TOP/other"
    PATH=$TOP/ours:$PATH TERM=xterm expect 0 script -qec "${PLAINLY[*]} honecc tune \
        --build 'make -B CC=cc' --run '$RUN' --strategy random --evals 2 --cluster wq --allow other-machines" /dev/null
    assert_stdout 'searching \| 1 worker, 1 core \| best so far'
    [[ $(query_store 'SELECT count(*) FROM trials') -ge 2 ]]
}

# labels: sanitized waits
test_a_malformed_result_is_rejected_and_its_task_done_again() {
    need_engine
    copy_counter
    # Damages each task's first result: cut short, of no form at all, or well sealed but impossible.
    cat >"$TOP/spoiler" <<'END'
#!/bin/bash
honecc "$@" || exit
read -r _ _ id _ sender <"$4"
mkdir "$0.seen.$id" 2>/dev/null || exit 0
body=$(tail -n +2 "$4" | jq -c '.pairs = [{costs: [1, -1], seconds: 1, shares: [], fault: 0, faulty: 0}]')
case $(find "$0".seen.* | wc -l) in
1) truncate -s -9 "$4" ;;
2) printf '\e[2Jgarbage' >"$4" ;;
3) printf 'honecc answer %s %s %s\n%s' "$id" "$(printf %s "$body" | xxhsum -H3 | grep -oE '[0-9a-f]{16}')" "$sender" "$body" >"$4" ;;
esac
END
    chmod +x "$TOP/spoiler"
    HONECC_LAUNCHER=$TOP/spoiler STRATEGY=random tune_counter --evals 3 --cluster local --jobs 1
    assert_stderr 'rejecting a malformed result from [^ ]+: its checksum is wrong'
    assert_stderr 'rejecting a malformed result: it reads: \?\[2Jgarbage'
    assert_stderr 'rejecting a malformed result from [^ ]+: a pair of runs is missing, or impossible'
    assert_json '.candidates == 3'
    [[ $(query_store 'SELECT count(*) FROM pairs WHERE cost_b <= 0') == 0 ]]
    HONECC_LAUNCHER=/bin/false expect 3 honecc tune --build "$MAKE" --run "$RUN" --strategy random --cluster local
    assert_stderr 'the cluster does no work'
}

has_answers() { (($(find model.checkpoint.cluster/answers -type f | wc -l) >= $1)); }

test_a_training_gives_the_same_model_on_a_cluster_and_across_a_kill() {
    need_engine
    mkdir programs include
    echo '#define TWIST(x, k) ((x) * (k) + ((x) >> (k)))' >include/twist.h
    local k
    for k in 3 5 7; do
        printf '#include "twist.h"\nunsigned f(unsigned x, int n) { while (n--) x = TWIST(x, %d); return x; }\n' \
            $k >"programs/it's $k.c"
    done
    local options=(--cost size --episodes 160 --width 16 --steps 3 --flags -Iinclude)
    expect 0 honecc train programs -o plain "${options[@]}"
    # Notes each task that is done, and holds those of the second round until the kill.
    cat >"$TOP/noter" <<'END'
#!/bin/bash
[[ $(find "$0.done" -type f | wc -l) -lt 4 ]] || until [[ -e $0.free ]]; do sleep 0.1; done
honecc "$@" && touch "$0.done/$$"
END
    chmod +x "$TOP/noter" && mkdir "$TOP/noter.done"
    export HONECC_LAUNCHER=$TOP/noter
    honecc train programs -o model "${options[@]}" --cluster local --jobs 1 2>/dev/null &
    wait_until has_answers 4
    kill -KILL $!
    wait $! || true
    wait_until nothing_left_running
    touch "$TOP/noter.free"
    expect 0 honecc train programs -o model "${options[@]}" --cluster local
    assert_stderr_lacks warning
    assert_same plain model
    [[ $(find "$TOP/noter.done" -type f | wc -l) == 15 ]] || fail "five rounds of three programs are not 15 tasks"
    assert_absent model.checkpoint.cluster
}

# labels: sanitized
test_what_would_stop_a_cluster_is_said_at_once() {
    own_network
    copy_counter
    refused() { expect "$1" honecc tune --build "$MAKE" --run "$RUN" "${@:3}" && assert_stderr "$2" && assert_absent app; }
    refused 2 'must be local, wq, slurm or condor' --cluster vine
    refused 2 'send names nothing, which does not exist' --cluster local --send nothing
    mkdir "$TOP/bare" && ln -s "$BUILD/bin/honecc" "$TOP/bare"
    expect 3 env PATH="$TOP/bare" honecc tune --build "$MAKE" --run "$RUN" --cluster wq
    assert_stderr 'makeflow is not installed.*' && assert_stderr "ndcctools"
    ln -s "$(command -v makeflow)" "$TOP/bare"
    expect 3 env PATH="$TOP/bare" honecc tune --build "$MAKE" --run "$RUN" --cluster slurm
    assert_stderr 'needs sbatch'
    expect 2 honecc worker 10.7.0.1:9123
    assert_stderr 'there is no password in'
    echo 'a password that all can read' >loose
    refused 2 'chmod 600' --cluster wq --password loose
    local address
    for address in :9123 host:0 host:port 'a b:1'; do
        expect 2 honecc worker "$address"
        assert_stderr 'is not HOST:PORT'
    done
    echo 'hosts: files' >lookup && mount --bind lookup /etc/nsswitch.conf
    chmod 600 loose
    expect 2 timeout 20 honecc worker nowhere.invalid:9123 --password loose
    assert_stderr 'no machine named nowhere.invalid'
    mkdir inner && cd inner || exit
    expect 2 honecc tune --build "$CLANG -O2 ../*.c -o app" --run "$RUN" --cluster local
    assert_stderr 'the build compiles .*/my project/[a-z]+\.c' && assert_stderr '--send PATH'
}

listens() { ss -Hltn "sport = :$1" | grep -q .; }

# Stands in for Work Queue's worker: sends a line to the tunnel, and keeps what comes back.
# shellcheck disable=SC2016 # for the inner shell
CLIENT=(bash -c 'exec 3<>"/dev/tcp/$1/$2"; echo "$2" >port; echo from the worker >&3; timeout 5 cat <&3 >heard; sleep "${LINGER:-0}"' -)

# labels: sanitized
test_the_link_is_encrypted_and_a_false_coordinator_reaches_no_worker() {
    own_network
    local tunnel=$BUILD/libexec/honecc/honecc-tunnel
    echo 'the right password' >right
    echo 'a wrong password..' >wrong
    seq -f 'secret line %g' 200000 >sources
    local manager=(socat TCP-LISTEN:9123 'SYSTEM:head -n 1 >asked; cat sources')
    "$tunnel" serve right 9123 "${manager[@]}" &
    socat -r sent -R received TCP-LISTEN:9200 TCP:127.0.0.1:9123 &
    wait_until listens 9123
    wait_until listens 9200
    expect 0 "$tunnel" connect right 9200 127.0.0.1 "${CLIENT[@]}"
    wait
    assert_same heard sources
    [[ $(<asked) == 'from the worker' && $(wc -c <received) -gt $(wc -c <sources) ]]
    ! grep -qaE 'secret line|from the worker' sent received || fail "the link is in the clear"

    openssl req -x509 -newkey ed25519 -nodes -subj /CN=home -keyout key -out certificate 2>/dev/null
    local false_coordinator
    for false_coordinator in "$tunnel serve wrong 9123 sleep 9" 'socat -u FILE:sources TCP-LISTEN:9123,reuseaddr' \
        'socat -u FILE:sources OPENSSL-LISTEN:9123,reuseaddr,cert=certificate,key=key,verify=0'; do
        $false_coordinator 2>/dev/null &
        wait_until listens 9123
        expect 0 "$tunnel" connect right 9123 127.0.0.1 "${CLIENT[@]}"
        assert_stderr '^tunnel denied'
        [[ ! -s heard ]] || fail "the worker has heard $false_coordinator"
        kill $! 2>/dev/null || true
        wait $! || true
    done
}

# labels: sanitized
test_another_user_cannot_borrow_a_workers_tunnel() {
    own_network
    setpriv --reuid=65534 true 2>/dev/null || skip "only root can act as another user"
    local tunnel=$BUILD/libexec/honecc/honecc-tunnel
    echo 'the right password' >right
    "$tunnel" serve right 9123 socat TCP-LISTEN:9123,fork 'SYSTEM:head -n 1 >>asked; echo welcome' &
    wait_until listens 9123
    LINGER=9 "$tunnel" connect right 9123 127.0.0.1 "${CLIENT[@]}" &
    wait_until test -s heard
    echo 'from a stranger' | setpriv --reuid=65534 socat -t 2 - "TCP:127.0.0.1:$(<port)" >stolen 2>/dev/null || true
    [[ ! -s stolen && $(<asked) == 'from the worker' ]]
}

# submitted ENGINE SUBMITTER METHOD: a mock of the batch system notes the first job, and refuses it.
submitted() {
    mkdir -p "$TOP/mocks"
    rm -f "$TOP/job"
    # shellcheck disable=SC2016 # the mock expands them
    printf '#!/bin/sh\n{ echo "$*"; env; cat ./*.submit; } >"%s.new" 2>/dev/null\nmv "%s.new" "%s"\nexit 1\n' \
        "$TOP/job" "$TOP/job" "$TOP/job" >"$TOP/mocks/$2"
    chmod +x "$TOP/mocks/$2"
    PATH=$TOP/mocks:$PATH API_TOKEN=hidden honecc tune --build "$MAKE" --run "$RUN" --method "$3" \
        --strategy random --cluster "$1" 2>"$ERR" &
    wait_until test -e "$TOP/job"
    kill -KILL $!
    wait $! || true
    wait_until nothing_left_running
    grep -q '^PATH=' "$TOP/job"
    ! grep -q hidden "$TOP/job" || fail "the job gets the user's variables"
}

test_a_batch_job_gets_the_cores_that_it_needs_and_no_secret() {
    need_engine
    copy_counter
    submitted slurm sbatch paired
    ! grep -q -- --exclusive "$TOP/job" || fail "a pair needs only one core"
    submitted slurm sbatch alternating
    grep -q -- --exclusive "$TOP/job"
    submitted condor condor_submit alternating
    grep -qE "^request_cpus *= *$("$BUILD/tests/show-machine" | cut -d' ' -f1)\$" "$TOP/job"
}
