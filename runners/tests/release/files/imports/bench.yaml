cases: [{workload: command, name: tests, run: [cat, pytest.json], results: "-"}]
