"""Bodies, as Gymnasium environments. Importing this package registers them as `sapience/...`."""

import gymnasium

_BODIES = {
    "CuedResponse-v0": ("cued_response:CuedResponse", None),
    "Signals-v0": ("signals:Signals", 100),
    "Beacon-v0": ("beacon:Beacon", 100),
    "TvRoom-v0": ("tv_room:TvRoom", 200),
    "Catch-v0": ("catch:Catch", None),
    "Aim-v0": ("aim:Aim", 100),
    "ArmPlay-v0": ("arm.play:Play", 200),
    "ArmReach-v0": ("arm.reach:Reach", 200),
    "ArmCuedResponse-v0": ("arm.reach:CuedReach", 100),
}

for _name, (_place, _ticks) in _BODIES.items():
    gymnasium.register(f"sapience/{_name}", f"{__name__}.{_place}", max_episode_steps=_ticks)

gymnasium.register(
    "sapience/ArmSwitch-v0",
    f"{__name__}.arm.reach:Reach",
    max_episode_steps=200,
    kwargs={"switch_at": 40_000},
)
