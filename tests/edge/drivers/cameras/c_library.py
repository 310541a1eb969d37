"""A stand-in for Cubert's C library alone. The `cuvis` package that runs over it is the real one."""

import itertools
import zlib
from collections import deque
from types import SimpleNamespace

import numpy as np

WAVELENGTHS_NM = [450, 454, 458]


def constant(name):
    return zlib.crc32(name.encode())


OK, FAILED = constant("status_ok"), constant("status_error")


class Buffer:
    format = 2  # uint16


class CLibrary:
    """Pointers are lists, constants are checksums, and what is not modelled succeeds and is noted in `calls`."""

    cuvis_imbuffer_t = Buffer
    cuvis_proc_args_t = SimpleNamespace

    def __init__(self):
        kinds = [f"data_type_{kind}" for kind in ("unsupported", "image", "gps", "string", "sensor_info")]
        self.__dict__.update(zip(kinds, map(constant, kinds), strict=True))  # The package looks these up there.
        self.reset()

    def reset(self):
        self.online, self.calls, self.queue = True, [], deque()
        self._shots, self._handles = {}, itertools.count(1)

    def shoot(self, cube, time_ms, pan=None):
        """`cube` is (lines, samples, bands); None makes a shot that cannot be processed."""
        self.queue.append(SimpleNamespace(cube=cube, time_ms=time_ms, data={} if pan is None else {"pan": pan}))

    def __getattr__(self, name):
        if name.startswith("new_p_"):
            return lambda: [0]
        if name.startswith("p_") and name.endswith("_value"):
            return lambda pointer: pointer[0]
        if not name.startswith("cuvis_"):
            return constant(name)

        def succeed(*arguments):
            self.calls.append((name, *arguments[1:]))
            return OK

        return succeed

    def p_int_assign(self, pointer, value):
        pointer[0] = value

    def p_unsigned_int_getitem(self, array, index):
        return array[index]

    def cuvis_get_last_error_msg(self):
        return "device not found"

    def cuvis_acq_cont_get_state(self, handle, state):
        state[0] = constant("hardware_state_online" if self.online else "hardware_state_offline")
        return OK

    def cuvis_acq_cont_ready_get(self, handle, ready):
        ready[0] = 1
        return OK

    def cuvis_acq_cont_create_from_session_file(self, session, simulate, handle):
        return OK if self.online else FAILED

    def cuvis_acq_cont_has_next_measurement(self, handle, answer):
        answer[0] = len(self.queue)
        return OK

    def cuvis_acq_cont_get_next_measurement(self, context, handle, timeout_ms):
        assert timeout_ms > 0, "0 waits for ever"
        handle[0] = next(self._handles)
        self._shots[handle[0]] = self.queue.popleft()
        return OK

    def cuvis_proc_cont_apply(self, context, handle):
        shot = self._shots[handle]
        if shot.cube is None:
            return FAILED
        shot.data["cube"] = shot.cube
        return OK

    def cuvis_mesu_metadata_allocate(self):
        unused = (
            "measurement_flags path comment factory_calibration assembly averages distance serial_number product_name"
            " name session_info_name session_info_session_no session_info_sequence_no measurement_frame_id"
        )
        return SimpleNamespace(
            **dict.fromkeys(unused.split(), 0), integration_time=1.5, processing_mode=constant("Cube_Raw")
        )

    def cuvis_measurement_get_metadata(self, handle, metadata):
        metadata.capture_time = self._shots[handle].time_ms
        return OK

    def cuvis_measurement_get_data_count(self, handle, count):
        count[0] = len(self._shots[handle].data)
        return OK

    def cuvis_measurement_get_data_info_swig(self, handle, kind, index):
        kind[0] = constant("data_type_image")
        return list(self._shots[handle].data)[index]

    def cuvis_measurement_get_data_image(self, handle, key, buffer):
        buffer.array = self._shots[handle].data[key]
        buffer.height, buffer.width, buffer.channels = buffer.array.shape
        buffer.wavelength = WAVELENGTHS_NM if key == "cube" else None
        return OK

    def cuvis_read_imbuf_uint16(self, buffer):
        return np.asarray(buffer.array, np.uint16)

    def cuvis_measurement_free(self, pointer):
        """As in C, what the measurement owned is then rubbish."""
        for array in self._shots.pop(pointer[0], SimpleNamespace(data={})).data.values():
            array[:] = 0
        return OK
