"""A plan's schedule, as data and as text."""

from typing import Any

from .plan import Phase, Plan, Port, Step, Wire

Data = dict[str, Any]


def outline(plan: Plan) -> Data:
    """The inputs, the steps of waking and of each phase, and the outputs."""
    writers: dict[Port, list[Phase | None]] = {}
    for phase in (None, *plan.phases):
        for step in phase.steps if phase else plan.wake:
            for port in plan.writes(step):
                writers.setdefault(port, []).append(phase)

    def source(wire: Wire, reader: Phase | None) -> Data:
        """An edge's far end. Only a later phase may write it, and it then holds its last value."""
        phases = writers.get(wire.source, [reader])
        first, held = phases[0], None
        if first and reader not in phases and (not reader or order(first) > order(reader)):
            held = first.name
        return {"port": wire.source.path, "delay": wire.delay, "held_from": held}

    def describe(step: Step, phase: Phase | None) -> Data:
        return {
            "step": str(step),
            "type": type(step.node.component).__name__,
            "kernel": step.is_kernel,
            "every": step.node.every,
            "reads": [
                _port(port) | {"sources": [source(wire, phase) for wire in port.wires]}
                for port in plan.reads(step)
            ],
            "writes": [_port(port) for port in plan.writes(step)],
        }

    order = plan.phases.index
    return {
        "inputs": {name: str(port.type) for name, port in plan.inputs.items()},
        "relays": [
            {"port": port.path, "sources": [source(wire, None) for wire in port.wires]}
            for port in plan.ports.values()
            if port.wires and not port.node
        ],
        "wake": [describe(step, None) for step in plan.wake],
        "phases": [
            {
                "name": phase.name,
                "while": phase.condition.path,
                "passes": phase.passes,
                "after": phase.after and phase.after.name,
                "steps": [describe(step, phase) for step in phase.steps],
            }
            for phase in plan.phases
        ],
        "outputs": {n: {"port": p.path, "type": str(p.type)} for n, p in plan.outputs.items()},
    }


def outline_text(data: Data) -> str:
    sections = {
        "Inputs": [f"  {name}: {type}" for name, type in data["inputs"].items()],
        "Subgraph inputs": [f"  {relay['port']} <- {_sources(relay)}" for relay in data["relays"]],
        "Each tick": _steps(data["wake"]),
    }
    for phase in data["phases"]:
        after = f", after {phase['after']}" if phase["after"] else ""
        passes = "once" if phase["passes"] == 1 else f"up to {phase['passes']:,} passes"
        title = f"Phase {phase['name']}{after}: while {phase['while']}, {passes} a tick"
        sections[title] = _steps(phase["steps"])
    outputs = data["outputs"].items()
    sections["Outputs"] = [f"  {name}: {end['type']} <- {end['port']}" for name, end in outputs]
    return "\n\n".join("\n".join([title, *lines]) for title, lines in sections.items() if lines)


def _port(port: Port) -> Data:
    return {"port": port.name, "type": str(port.type)}


def _steps(steps: list[Data]) -> list[str]:
    lines = []
    for number, step in enumerate(steps, 1):
        every = f", every {step['every']} ticks" if step["every"] > 1 else ""
        kind = "kernel" if step["kernel"] else "Python"
        lines.append(f"  {number}. {step['step']} ({step['type']}, {kind}{every})")
        lines += [f"       in   {p['port']}: {p['type']} <- {_sources(p)}" for p in step["reads"]]
        lines += [f"       out  {p['port']}: {p['type']}" for p in step["writes"]]
    return lines


def _sources(port: Data) -> str:
    return ", ".join(s["port"] + _lateness(s) for s in port["sources"]) or "its neutral value"


def _lateness(source: Data) -> str:
    if source["delay"]:
        return " (previous tick)" if source["delay"] == 1 else f" ({source['delay']} ticks ago)"
    return f" (as phase {source['held_from']} last left it)" if source["held_from"] else ""
