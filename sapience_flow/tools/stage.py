"""The body in the probe: its 3-D scene if it has one, and otherwise its rendered frame."""

import logging
from collections.abc import Mapping
from typing import Any

import numpy as np
lazy import trimesh

from ..errors import FlowError, describe, suggest

_SHAPES = {"box": "add_box", "sphere": "add_icosphere", "cylinder": "add_cylinder"}
_SHAPES |= {"mesh": "add_mesh_simple", "camera": "add_camera_frustum"}
_MOVING = ("position", "wxyz", "color", "image")
_FRAME_SIDE = 800


class Stage:
    """A body that fails to show itself is reported once, and then left out."""

    def __init__(self, server: Any, body: Any) -> None:
        first = getattr(body, "bodies", [body])[0]
        self.server, self.body = server, getattr(first, "unwrapped", first)
        self.shown: dict[str, Any] = {}
        modes = getattr(self.body, "metadata", {}).get("render_modes", ())
        renders = "rgb_array" in modes and self.body.render_mode in (None, "rgb_array")
        self.show = self._scene if hasattr(self.body, "scene") else self._frame if renders else None
        server.scene.world_axes.visible = False
        camera = server.initial_camera
        if hasattr(self.body, "viewpoint"):
            camera.position, camera.look_at = self.body.viewpoint
        if self.show == self._frame:
            camera.position, camera.look_at, camera.up = (0, 0, -1.1), (0, 0, 0), (0, -1, 0)
            server.scene.set_up_direction("-y")

    def refresh(self) -> None:
        try:
            if self.show:
                self.show()
        except Exception as error:
            self.show = None
            message = "The probe cannot show the body. %s"
            logging.getLogger("sapience_flow").warning(message, describe(error))

    def _frame(self) -> None:
        mode, self.body.render_mode = self.body.render_mode, "rgb_array"
        try:
            frame = np.asarray(self.body.render())
        finally:
            self.body.render_mode = mode
        stride = -(-max(frame.shape) // _FRAME_SIDE)
        frame = frame[::stride, ::stride]
        if "frame" in self.shown:
            self.shown["frame"].image = frame
        else:
            height, width = np.divide(frame.shape[:2], max(frame.shape))
            unlit = {"cast_shadow": False, "receive_shadow": False}
            self.shown["frame"] = self.server.scene.add_image(
                "/frame", frame, width, height, **unlit
            )

    def _scene(self) -> None:
        shapes: Mapping[str, Mapping[str, Any]] = self.body.scene()
        for name in self.shown.keys() - shapes.keys():
            self.shown.pop(name).remove()
        for name, shape in shapes.items():
            if name in self.shown:
                for key in shape.keys() & _MOVING:
                    setattr(self.shown[name], key, shape[key])
                continue
            options = dict(shape)
            if (kind := options.pop("shape", None)) not in _SHAPES:
                raise FlowError(f"'{name}' has no known `shape`. {suggest(kind, _SHAPES)}")
            if file := options.pop("file", None):
                mesh = trimesh.load_mesh(file).apply_scale(options.pop("scale", 1))
                options |= {"vertices": mesh.vertices, "faces": mesh.faces}
            path = f"/{str(name).replace('/', ' ')}"
            self.shown[name] = getattr(self.server.scene, _SHAPES[kind])(path, **options)
