#!/bin/sh
# make_wide.sh DIRECTORY [PATTERN...]
# Makes the recordings in wide/, as root in a QEMU guest with 16 or 64 CPUs and cgroup v2. cvviz is on
# PATH. DIRECTORY is shared with the host, and has tests/programs/wide.c built as wide, and
# tests/diagnosis/programs/depot.rs as depot. Each recording arrives there as PATTERN-CPUS.tar.
set -eu
cd "$1"
shift
[ $# -gt 0 ] || set -- serial-phase lock-contention load-imbalance even bottleneck-stage \
    too-few-threads spin-wait deadlock hang cpu-throttling cpu-competition inefficient-io paging \
    oversubscription blocking-call

# QEMU can lock up when the kernel patches its code beside other CPUs. So boot with maxcpus=1: a
# recording that is held still keeps the tracepoints on, and the other CPUs come up after it.
cvviz record --frequency 1 --buffer-size 64K -o /tmp/held -- sh -c 'touch /tmp/holds; sleep 9999' &
until [ -e /tmp/holds ]; do sleep 1; done
kill -STOP $!
for cpu in /sys/devices/system/cpu/cpu*/online; do echo 1 >"$cpu"; done

record() {
    cvviz record --frequency 100 --stack-size 4K --buffer-size 512K -o "/tmp/$name" "$@"
}

for pattern; do
    name=$pattern-$(nproc)
    case $pattern in
    deadlock | hang) record --duration 5s -- ./wide "$pattern" ;;
    blocking-call) record -- ./depot naps ;;
    cpu-competition)
        # The rivals are held while the recorder starts and ends, which they would slow by minutes.
        cp /bin/sh /tmp/backup
        rivals=$(for _ in $(seq "$(nproc)"); do
            /tmp/backup -c 'kill -STOP $$; while :; do :; done' >/dev/null &
            printf '%s ' $!
        done)
        record -- sh -c "kill -CONT $rivals; ./wide even; kill -KILL $rivals"
        ;;
    cpu-throttling)
        echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
        mkdir /sys/fs/cgroup/limited
        echo "$(($(nproc) * 100000 / 3))" >/sys/fs/cgroup/limited/cpu.max
        record -- sh -c 'echo $$ >/sys/fs/cgroup/limited/cgroup.procs; exec ./wide even'
        ;;
    *) record -- ./wide "$pattern" ;;
    esac
    tar -C /tmp -cf "$name.tar" "$name"
done
