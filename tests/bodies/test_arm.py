import copy
import math
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import sapience_flow as sf
import sapience_flow.bodies
from sapience_flow.agents.body_state import export_body, import_body
from sapience_flow.bodies.arm import anatomy
from sapience_flow.bodies.arm.reach import CLEARANCE, REGION
from sapience_flow.tools.probe import probing
from sapience_flow.tools.stage import Stage

ELBOW = 3
NO_INERTIA = 'ixx="0" iyy="0" izz="0" ixy="0" ixz="0" iyz="0"'
SLIDER = """<robot name="slider">
  <link name="rail"/>
  <link name="glissière">
    <collision><geometry><sphere radius="0.05"/></geometry></collision>
    <visual><geometry><sphere radius="0.05"/></geometry></visual>
  </link>
  <joint name="lift" type="{kind}">
    <parent link="rail"/><child link="glissière"/><axis xyz="0 0 1"/>
    <limit lower="0" upper="0.5" effort="0" velocity="0"/>
  </joint>
</robot>"""


def opened(task="Play", **arguments):
    body = gymnasium.make(f"sapience/Arm{task}-v0", **arguments).unwrapped
    body.reset(seed=0)
    return body


def hold(body, action, ticks=15):
    return [body.step(action) for _ in range(ticks)][-1][0]


def pressing(body):
    """A command that drives the hand into the table."""
    action = body.robot.resting.copy()
    action[ELBOW] = 0.3
    return action


def test_it_has_21_joints_with_human_limits():
    body = opened()
    degrees = {j.name: np.degrees([j.low, j.high]).round().tolist() for j in body.robot.joints}
    assert len(degrees) == 21
    assert degrees["elbow"] == [0, 150]
    assert degrees["little MCP"] == [-45, 90]
    shapes = {name: space.shape for name, space in body.observation_space.items()}
    assert shapes == {"angles": (21,), "forces": (21,), "touch": (68,), "vision": (32, 32)}
    assert body.action_space.shape == (42,)


def test_servos_reach_their_angles_within_their_speed_limits():
    body, desired = opened(blocks=0), np.linspace(0.6, 0.2, 21)
    action, before = np.r_[desired, np.ones(21)], body.joints[:, 0]
    body.step(action)
    speeds = np.array([joint.speed for joint in body.robot.joints])
    assert (abs(body.joints[:, 0] - before) <= 0.101 * speeds).all()
    assert hold(body, action)["angles"] == pytest.approx(desired, abs=0.01)


def test_the_elbow_feels_the_weight_of_the_forearm_and_drops_it_when_limp():
    body = opened(blocks=0)
    links = range(ELBOW, 21)
    masses = [body.physics.getDynamicsInfo(body.robot.body, link)[0] for link in links]
    levers = [body.physics.getLinkState(body.robot.body, link)[0][0] for link in links]
    force = hold(body, body.robot.resting, 3)["forces"][ELBOW]
    assert (force - 0.5) * 2 * 40 == pytest.approx(9.81 * np.dot(masses, levers), rel=0.05)
    limp = body.robot.resting.copy()
    limp[21 + ELBOW] = 0
    felt = hold(body, limp)
    assert felt["forces"][ELBOW] == 0.5
    assert felt["angles"][ELBOW] < body.robot.resting[ELBOW] - 0.03


def test_only_the_sensor_nearest_to_each_contact_fires():
    body = opened(blocks=0)
    assert not hold(body, body.robot.resting, 1)["touch"].any()
    fired = np.flatnonzero(hold(body, pressing(body))["touch"])
    places = np.vstack([body.skin.positions(link) for link in body.skin.rows])
    contacts = [c[5] for c in body.physics.getContactPoints(body.robot.body) if c[8] < 0.001]
    assert 0 < len(fired) <= len(contacts)
    assert places[fired, 2].max() < min(0.05, np.median(places[:, 2]))
    assert places[:, 2].min() > -0.005


def test_the_hand_pushes_blocks_about():
    body = opened(blocks=12)
    sweep, before = body.robot.resting.copy(), body.blocks[:, :2]
    sweep[[2, ELBOW]] = 0.9, 0.55
    hold(body, sweep)
    moved = np.linalg.norm(body.blocks[:, :2] - before, axis=1)
    assert moved.max() > 0.05
    assert moved.min() < 0.001


def test_the_eye_sees_what_a_whole_photograph_would():
    body = opened("Reach", blocks=3)
    hold(body, np.full(42, 0.4), 3)
    with body.room.showing_backdrop():
        whole = body.eye._expose()[0][..., :3] @ [0.299, 0.587, 0.114] / 255
    assert body.eye.see() == pytest.approx(whole, abs=1e-5)


@pytest.mark.parametrize("corner", [*np.ndindex(2, 2, 2)])
def test_a_ball_in_any_corner_is_in_sight(corner):
    body = opened("Reach", rest={"elbow": 0, "shoulder flexion": -1})
    body.target = np.choose(corner, REGION)
    body.show()
    assert (body.eye.see() > 0.9).sum() >= 2


def test_a_touch_earns_one_and_moves_the_ball_clear_of_the_hand():
    body = opened("Reach")
    body.target = body.physics.frame(body.robot.body, body.robot.links["elbow"])[0]
    body.show()
    assert body.step(body.robot.resting)[1] == 0
    for _ in range(20):
        body.target = body.physics.frame(body.robot.body, body.robot.links["ring DIP"])[0]
        body.show()
        _, reward, *_, facts = body.step(body.robot.resting)
        assert reward == 1
        assert np.clip(facts["target"], *REGION).tolist() == facts["target"].tolist()
        assert not body.ball.is_near(body.robot.body, body.hand, CLEARANCE)


def test_the_ball_turns_black_midway_and_stays_so():
    body = opened("Switch", switch_at=3, rest={"elbow": 0, "shoulder flexion": -1})
    frames = [body.step(body.robot.resting)[0]["vision"] for _ in range(4)]
    frames.append(body.reset()[0]["vision"])
    assert [frame.max() > 0.9 for frame in frames] == [True, True, False, False, False]
    assert [frame.min() < 0.1 for frame in frames] == [False, False, True, True, True]


@pytest.mark.parametrize("seed", range(4))
def test_the_cue_shows_once_and_the_arm_is_held_until_the_question(seed):
    body = opened("CuedResponse", shortest=2, longest=4)
    first, left = body.reset(seed=seed)[0], body.robot.resting.copy()
    left[[0, 2, ELBOW]] = 0.4, 0.72, 0.55
    assert (np.nonzero(first["vision"] > 0.9)[1].mean() > 16) == body.cue
    for tick in range(body.question):
        senses, reward, _, _, facts = body.step(left)
        assert (senses["vision"].max() > 0.9) == (tick == body.question - 1)
        assert senses["angles"] == pytest.approx(first["angles"], abs=0.01)
        assert (reward, facts["executed"].tolist()) == (0, body.robot.resting.tolist())
    outcomes = (body.step(left)[1:3] for _ in range(20))
    assert next(reward for reward, ended in outcomes if ended) == 1 - 2 * body.cue


@pytest.mark.parametrize("urdf", [None, "kuka_iiwa/model.urdf"])
def test_it_resumes_to_the_bit_in_the_midst_of_contacts(urdf):
    body, twin = (opened("Reach", blocks=12, urdf=urdf, pixels=8) for _ in range(2))
    actions = np.random.default_rng(0).random((6, *body.action_space.shape)).repeat(5, axis=0)
    actions[:, [1, ELBOW]] = (0.9, 0.3) if urdf else (0.1, 0.3)
    actions[:, 0] = 0.5 if urdf else 0.3
    touches = 0
    for tick, action in enumerate(actions):
        if tick % 10 == 9:
            twin.reset(seed=tick)
            import_body(twin, export_body(body))
        touches += body.step(action)[0]["touch"].sum()
        twin.step(action)
        if tick >= 9:
            assert twin.joints.tolist() == body.joints.tolist()
            assert twin.blocks.tolist() == body.blocks.tolist()
    assert touches > 10


def test_a_robot_that_ships_with_pybullet_has_the_same_senses_and_servos():
    body = opened("Reach", urdf="kuka_iiwa/model.urdf", pixels=8)
    desired = np.linspace(0.45, 0.6, 7)
    senses = hold(body, np.r_[desired, np.ones(7)], 8)
    assert senses in body.observation_space
    assert senses["angles"] == pytest.approx(desired, abs=0.01)
    assert (len(senses["touch"]), body.hand) == (28, {6})


def test_a_users_urdf_may_slide_and_leave_out_masses_and_efforts(tmp_path, capfd):
    file = tmp_path / "mon robot é.urdf"
    file.write_text(SLIDER.format(kind="prismatic"), encoding="utf-8-sig", newline="\r\n")
    body = opened(urdf=file, blocks=0)
    assert capfd.readouterr().out == ""
    assert hold(body, [0.8, 1])["angles"] == pytest.approx([0.8], abs=0.01)
    radii = np.linalg.norm(body.skin.positions(0) - (0, 0, 0.4), axis=1)
    assert radii == pytest.approx(0.05, abs=0.005)
    assert hold(body, [0.8, 0])["touch"].sum() == 1


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('upper="0.5"', 'upper="0"'),
        ('lower="0" upper="0.5"', 'lower="-1e16" upper="1e16"'),
        ('effort="0" velocity="0"', 'effort="-1" velocity="-1"'),
        ("<visual>", f'<inertial><mass value="1"/><inertia {NO_INERTIA}/></inertial><visual>'),
    ],
)
def test_a_wheel_turns_however_its_exporter_wrote_it(old, new, write):
    body = opened(urdf=write("wheel.urdf", SLIDER.format(kind="continuous").replace(old, new)))
    assert hold(body, [0.8, 1])["angles"] == pytest.approx([0.8], abs=0.01)


def test_an_eye_can_look_straight_down():
    assert 0 < (opened("Reach", eye=(0.42, 0, 1.2)).observe()["vision"] > 0.9).mean() < 0.05


def test_a_closed_arm_cannot_drive_the_one_that_took_its_place():
    closed = opened()
    closed.close()
    with opened(), pytest.raises(gymnasium.error.ClosedEnvironmentError):
        closed.step(np.ones(42))


def test_a_run_does_not_resume_in_another_file(write, monkeypatch):
    monkeypatch.setattr("sapience_flow.agents.run.conclude", print)
    a, b = ({"urdf": Path(write(name, SLIDER.format(kind="prismatic")))} for name in "ab")
    sf.run("sapience_2009", "sapience/ArmPlay-v0", body_args=a, ticks=1, out="run")
    with pytest.raises(sf.FlowError, match='urdf="a", not in'):
        sf.run("sapience_2009", "sapience/ArmPlay-v0", body_args=b, out="run", resume=True)


def test_the_arms_own_urdf_loads_as_a_users(tmp_path):
    (tmp_path / "arm.urdf").write_text(anatomy.urdf())
    body = opened("Reach", urdf=tmp_path / "arm.urdf", rest=anatomy.REST, hand=anatomy.HAND)
    assert body.joints[ELBOW, 0] == pytest.approx(math.pi / 2, abs=0.01)
    assert len(body.hand) == 15


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        (None, {"urdf": "nowhere.urdf"}, "no file nowhere.urdf"),
        (" ", {}, "no robot in it|EMPTY"),
        ("<robot name='a'><link", {}, "cannot load"),
        ("<robot name='a'><link name='b'/></robot>", {}, "no joint that moves"),
        (SLIDER.format(kind="spherical"), {}, "'lift' neither turns"),
        (SLIDER.replace('sphere radius="0.05"', 'mesh filename="gone.obj"'), {}, "gone.obj"),
        (None, {"rest": {"elbo": 1}}, "no joint 'elbo'.*elbow"),
        (None, {"rest": {"elbow": 90}}, "from 0 to 2.62, not 90"),
        (None, {"eye": (2, 0, 1)}, "x must be from"),
        (None, {"hand": "palm"}, "no link 'palm'"),
        (None, {"pixels": -1}, "pixels must be a whole number"),
        (None, {"pixels": 100_000}, "from 0 to 1,024"),
        (None, {"eye": (0, 1)}, "three numbers"),
    ],
)
def test_a_bad_robot_is_refused_with_its_cause(text, arguments, message, write):
    arguments = {"urdf": write("bad.urdf", text)} if text else arguments
    with pytest.raises(sf.FlowError, match=f"(?s){message}"):
        sf.run("sapience_2009", "sapience/ArmReach-v0", body_args=arguments)


@pytest.mark.parametrize("action", [np.zeros(21), np.full(42, np.nan)])
def test_a_bad_action_is_refused(action):
    with pytest.raises(ValueError, match="21 angles and then as many stiffnesses"):
        opened().step(action)


def test_a_copy_that_would_share_its_world_is_refused():
    with pytest.raises(TypeError, match="import_state"):
        copy.deepcopy(opened())


def test_it_renders_frames_for_gymnasiums_wrappers():
    body = gymnasium.make("sapience/ArmReach-v0", render_mode="rgb_array_list")
    body.reset(seed=0)
    body.step(np.ones(42))
    first, second = body.render()
    assert (first.shape, first.dtype) == ((360, 480, 3), np.uint8)
    assert (first != second).any()
    unfilmed = opened("Reach").step(np.ones(42))[0]
    assert body.unwrapped.observe()["vision"].tolist() == unfilmed["vision"].tolist()


@pytest.mark.parametrize("urdf", [None, "kuka_iiwa/model.urdf"])
def test_the_probe_can_show_it(urdf, caplog):
    body = opened(urdf=urdf, pixels=8)
    with probing(sf.Agent.for_body("sapience_2009", body).flow, 0, []) as probe:
        stage = Stage(probe.server, body)
        for _ in range(2):
            body.step(body.action_space.sample())
            stage.refresh()
    assert "cannot show" not in caplog.text
    assert stage.shown.keys() == body.scene().keys()
    assert stage.shown["touch 27"].position == pytest.approx(body.scene()["touch 27"]["position"])


def test_its_scene_has_the_links_the_eye_and_the_sensors_that_fire():
    body = opened("Reach")
    senses, scene = hold(body, pressing(body)), body.scene()
    red = [scene[f"touch {n}"]["color"][0] == 255 for n in range(68)]
    assert red == senses["touch"].tolist()
    assert scene["eye"]["image"][..., 0] == pytest.approx(255 * senses["vision"], abs=1)
    (palm,) = (s for s in scene.values() if s.get("dimensions") == (0.088, 0.028, 0.095))
    centre = body.physics.getLinkState(body.robot.body, body.robot.links[anatomy.HAND])[0]
    assert palm["position"] == pytest.approx(centre, abs=1e-3)
