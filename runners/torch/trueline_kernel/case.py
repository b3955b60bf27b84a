"""A loaded case: a function, and arguments that stay at the same addresses."""

from __future__ import annotations

import gc
from time import perf_counter  # Bound before any code of the user's can replace it.
from typing import Any, Callable

from trueline_torch.protocol import Failed, Message, Skipped

from .arrays import AS_GIVEN, Arena, Form, dtype_of, is_array, is_plain
from .calls import Backward, Call, name_outputs
from .loading import explain

# The harness's own tensors. A report is empty, or begins with one of the two marks.
LAYOUT, REPORT = "trueline.layout", "trueline.report"
FAULT, REFUSAL = "!", "?"


class Host:
    def time(self, work: Callable[[], None]) -> float:
        start = perf_counter()
        work()
        return perf_counter() - start

    def flush_cache(self) -> None:
        raise Skipped("cold samples are taken only on GPUs")

    def release_memory(self) -> None:
        pass


def shape_text(dtype: str, shape: Any) -> str:
    return f"{dtype}[{','.join(map(str, shape))}]"


class Case:
    def __init__(
        self, attrs: Message, call: Call, function: Any, arena: Arena, device: Any
    ) -> None:
        self.call, self.function, self.arena, self.device = call, function, arena, device
        self.backward: bool = attrs["backward"]
        self.is_wide: bool = attrs.get("wide", False)
        self.is_judge = "wide" in attrs
        forms = call.inputs + call.output_gradients
        self.forms = [form.widened() for form in forms] if self.is_wide else forms
        self.given = {form.name: form.allocate() for form in self.forms}
        self.arrays = self.given
        self.invoke: Callable[[], Any] = lambda: None
        self.result: Any = None
        self.report = ""
        self.has_worked = False

    def upload(self) -> None:
        layout = AS_GIVEN if self.is_judge else self.arena.read_byte(LAYOUT)
        self.arrays = self.given
        if layout != AS_GIVEN:
            self.arrays = {form.name: form.laid_out(layout).allocate() for form in self.forms}
        for form in self.forms:
            self.arena.read(form.name, self.values_of(form))
        self.invoke = self.call.bind(self.function, self.arrays)
        if self.backward:
            self.invoke = Backward(self.invoke, self.function, self.arrays)
        if self.report.startswith(REFUSAL):  # A fault stays until the harness has seen it.
            self.report = ""

    def values_of(self, form: Form) -> Any:
        return form.distinct(self.arrays[form.name])

    def repeat(self, calls: int) -> None:
        """The last result lives on between requests too, so that all calls allocate alike."""
        invoke = self.invoke
        for _ in range(calls):
            self.result = invoke()

    def sample(self, calls: int, cold: bool) -> float:
        if cold:
            self.device.flush_cache()
        return float(self.device.time(lambda: self.repeat(calls)))

    def run(self, request: Message) -> list[float]:
        calls, samples = request["calls"], request["samples"]
        gc.disable()
        try:
            seconds = [self.sample(calls, request.get("cold", False)) for _ in range(samples)]
        except Skipped:
            raise
        except (Exception, SystemExit) as error:
            # Where it fails on some inputs alone, the harness knows which those are.
            if not self.is_judge and (not self.has_worked or calls * samples > 1):
                raise Failed(f"it raises {explain(error)}") from error
            mark = FAULT if self.arrays is self.given else REFUSAL
            self.report = self.report or f"{mark}it raises {explain(error)}"
            return [0.0]
        finally:
            gc.enable()
        self.has_worked = True
        return seconds

    def find_fault(self, outputs: dict[str, Any]) -> str:
        """Converting or broadcasting an output would mend a wrong answer."""
        tensors = self.arena.tensors
        wanted = [name for name in tensors if tensors[name]["role"] == "output" and name != REPORT]
        if sorted(outputs) != sorted(wanted):
            given = ", ".join(outputs) or "nothing"
            return f"it returns {given}, where the reference returns {', '.join(wanted)}"
        for name, output in outputs.items():
            if not is_plain(output):
                why = ", which could put its work off" if is_array(output) else ""
                return f"'{name}' is a {type(output).__name__}{why}; return a plain array or tensor"
            dtype = tensors[name]["dtype"]
            given = shape_text(dtype if self.is_wide else dtype_of(output), output.shape)
            expected = shape_text(dtype, tensors[name]["shape"])
            if given != expected:
                return f"'{name}' is {given}, where the reference's is {expected}"
        return ""

    def download(self) -> None:
        if not self.report:
            outputs = self.result if self.backward else name_outputs(self.result)
            fault = self.find_fault(outputs)
            self.report = FAULT + fault if fault else ""
        for name, spec in self.arena.tensors.items():
            if spec["role"] != "output" or name == REPORT:
                continue
            if self.report:  # The harness would otherwise tell of an unwritten output.
                self.arena.clear_first_byte(name)
            else:
                self.arena.write(name, outputs[name])
        for form in self.forms:  # The harness sees from these whether they were changed.
            self.arena.write(form.name, self.values_of(form))
        self.arena.write_text(REPORT, self.report)
