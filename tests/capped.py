"""Running the real command under caps on memory and processor time, to show that a refusal is cheap."""

import resource


def capped(megabytes=1500, cpu_s=20):
    """Options for the `grovewatch` fixture. The memory cap is on the heap, so mapped libraries do not count."""

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20, megabytes << 20))
        resource.setrlimit(resource.RLIMIT_CPU, (cpu_s, cpu_s))

    return {"preexec_fn": cap}
