# shellcheck shell=bash
# Which cores are used, on machines that /sys and /proc are made to describe.

# with_mock_sysfs SCRIPT COMMAND...: runs the command after the script has filled empty folders under /sys.
with_mock_sysfs() {
    need_mounts
    (($(nproc) > 1)) || skip "this machine has one core"
    expect 0 unshare -Urm sh -ec "mount -t tmpfs none /sys/devices; mount -t tmpfs none /sys/fs/cgroup
        $1"'; exec "$@"' - "${@:2}"
}

# runs_on SCRIPT CPU: `compare` pins its pairs to that CPU, on whichever other its command fails.
runs_on() {
    # shellcheck disable=SC2016 # for awk
    local run='exec awk "/^Cpus_allowed_list/ && \$2 !~ /[-,]/ && \$2 != WANTED { exit 1 }" WANTED='$2' /proc/self/status'
    with_mock_sysfs "$1" honecc compare "$run" "$run" --method paired --budget 1s
}

test_efficiency_cores_measure_nothing() {
    local cpus first last
    mapfile -t cpus < <(taskset -pc $$ | grep -oE '[0-9]+' | tail -n +2)
    first=${cpus[0]} last=${cpus[-1]}
    taskset -pc "$first,$last" $$
    runs_on "mkdir /sys/devices/cpu_atom; echo $last-$last >/sys/devices/cpu_atom/cpus" "$first"
    local top=/sys/devices/system/cpu
    runs_on "mkdir -p $top/cpu$first $top/cpu$last; echo 1024 >$top/cpu$first/cpu_capacity; echo 446 >$top/cpu$last/cpu_capacity" "$first"
    runs_on true "$last"
}

# assert_quota CGROUP_LINE SCRIPT: in that group, with the files that the script writes, honecc sees
# one core and 300 MB.
assert_quota() {
    echo "$1" >cgroup
    with_mock_sysfs "mount --bind cgroup /proc/\$\$/cgroup; $2" "$BUILD/tests/show-machine"
    assert_stdout '^1 cores, 300000000 bytes$'
}

test_the_quota_of_a_group_above_is_kept() {
    local group=/sys/fs/cgroup
    assert_quota 0::/job/step "mkdir -p $group/job/step; cd $group/job
        echo 150000 100000 >cpu.max
        echo 300000000 >memory.max
        echo max 100000 >step/cpu.max"
    assert_quota 4:cpu,memory:/job/step "mkdir -p $group/cpu,memory/job/step; cd $group/cpu,memory/job
        echo 100000 | tee cpu.cfs_quota_us >cpu.cfs_period_us
        echo 300000000 >memory.limit_in_bytes"
}
