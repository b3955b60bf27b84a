tl_add_test(team SOURCES rig.c collectives.c faults.c)
