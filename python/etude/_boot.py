"""What the bridge starts. Every Python can parse this file, so an old one can say that it is."""

import json
import os
import sys

OLDEST = (3, 9)


def main():  # type: () -> None
    hello = {"type": "hello", "version": list(sys.version_info[:3]), "executable": sys.executable}
    sys.stdout.write("\n" + json.dumps(hello) + "\n")
    sys.stdout.flush()
    if sys.version_info < OLDEST:
        return
    import importlib.util

    # Loaded by its path, so that the package's neighbours cannot shadow the user's modules.
    folder = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [it for it in sys.path if os.path.realpath(it) != os.path.realpath(folder)]
    spec = importlib.util.spec_from_file_location("etude", os.path.join(folder, "__init__.py"))
    assert spec
    assert spec.loader
    sys.modules["etude"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["etude"])

    from etude._runtime import server

    server.main(sys.argv[1])


main()
