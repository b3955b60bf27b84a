class Sort:
    params = ([10, 1000], ["up", "down"])
    param_names = ["n", "order"]

    def setup(self, n, order):
        if (n, order) == (10, "down"):
            raise NotImplementedError
        self.items = sorted(range(n), reverse=order == "down")

    def time_sorted(self, n, order):
        sorted(self.items)


def time_join():
    ",".join(["a"] * 100)


def peakmem_list():
    return [0] * 1000000


def track_misses():
    return 7


track_misses.unit = "misses"
