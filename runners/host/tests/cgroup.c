/* Control groups as the kernel's documentation and proc(5) describe their files. */
#include "runners/host/cgroup.h"
#include "runners/host/tests/root.h"
#include <criterion/criterion.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

TestSuite(cgroup, .init = make_root, .fini = remove_root);

static void expect_limits(double memory, double cpus) {
    const tl_cgroup_limits limits = tl_cgroup_read(root);
    cr_expect(limits.memory == memory && limits.cpus == cpus, "%g bytes, %g CPUs", limits.memory,
              limits.cpus);
}

Test(cgroup, version_2_gives_the_lowest_limit_above_the_process) {
    expect_limits(INFINITY, INFINITY);
    put("proc/self/cgroup", "0::/pod/box\n");
    put("proc/self/mountinfo",
        "29 23 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw,nsdelegate\n");
    put("sys/fs/cgroup/pod/box/memory.max", "max\n");
    put("sys/fs/cgroup/pod/box/cpu.max", "max 100000\n");
    put("sys/fs/cgroup/other/cpu.max", "1000 100000\n");
    expect_limits(INFINITY, INFINITY);
    put("sys/fs/cgroup/pod/memory.max", "4096\n");
    put("sys/fs/cgroup/pod/cpu.max", "150000 100000\n");
    expect_limits(4096, 1.5);
    put("sys/fs/cgroup/pod/box/cpu.max", "25000 50000\n");
    expect_limits(4096, 0.5);
}

Test(cgroup, version_1_gives_a_nested_job_s_limits) {
    put("proc/self/cgroup",
        "5:memory:/slurm/job_7/step_0\n4:cpuset:/\n3:cpu,cpuacct:/slurm/job_7\n0::/\n");
    put("proc/self/mountinfo", "37 36 0:33 / /cg/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n"
                               "40 36 0:36 / /cg/memory rw - cgroup cgroup rw,memory\n");
    put("cg/memory/memory.limit_in_bytes", "9223372036854771712\n");
    put("cg/memory/slurm/job_7/memory.limit_in_bytes", "8192\n");
    put("cg/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
    put("cg/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
    expect_limits(8192, INFINITY);
    put("cg/cpu,cpuacct/slurm/cpu.cfs_quota_us", "200000\n");
    put("cg/cpu,cpuacct/slurm/cpu.cfs_period_us", "100000\n");
    expect_limits(8192, 2);
}

Test(cgroup, a_container_s_mount_begins_at_its_own_group) {
    put("proc/self/cgroup", "5:memory:/docker/abc/inner\n");
    put("proc/self/mountinfo", "40 36 0:36 /docker/abc /cg/memory ro - cgroup cgroup rw,memory\n");
    put("cg/memory/memory.limit_in_bytes", "8192\n");
    expect_limits(8192, INFINITY);
    put("cg/memory/inner/memory.limit_in_bytes", "4096\n");
    expect_limits(4096, INFINITY);
}
