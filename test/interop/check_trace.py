"""Decodes every message of a trace from its embedded schemas, with none of Etude's code."""

import argparse
import importlib
import json
import math
from collections import Counter
from pathlib import Path

import jsonschema
from mcap.reader import NonSeekingReader, SeekingReader
from mcap_protobuf.decoder import DecoderFactory

BYTES_PER_PIXEL = {"rgb8": 3, "16UC1": 2, "32FC1": 4}


def published(name: str, data: bytes):
    """Decodes with Foxglove's own classes, which must know every field."""
    short = name.removeprefix("foxglove.")
    module = importlib.import_module(f"foxglove_schemas_protobuf.{short}_pb2")
    value = getattr(module, short).FromString(data)
    size = value.ByteSize()
    value.DiscardUnknownFields()
    assert value.ByteSize() == size, f"{name} has fields that Foxglove does not know"
    return value


def check_entity(entity) -> None:
    assert entity.frame_locked
    for solid in [*entity.cubes, *entity.spheres, *entity.cylinders]:
        assert min(solid.size.x, solid.size.y, solid.size.z, solid.color.a) > 0
    for mesh in entity.triangles:
        assert len(mesh.indices) % 3 == 0 and max(mesh.indices) < len(mesh.points)


def check(path: Path) -> Counter[str]:
    placed: set[str] = {"world"}
    used: set[str] = set()
    counts: Counter[str] = Counter()
    protobuf = DecoderFactory()
    with path.open("rb") as stream:
        reader = SeekingReader(stream, validate_crcs=True)
        summary = reader.get_summary()
        assert summary and summary.statistics and summary.chunk_indexes, "no index"
        for schema, channel, message in reader.iter_messages(log_time_order=False):
            assert schema, f"{channel.topic} has no schema"
            counts[channel.topic] += 1
            if channel.message_encoding == "json":
                value = json.loads(message.data)
                jsonschema.Draft202012Validator(json.loads(schema.data)).validate(value)
                if channel.topic == "/etude/header":
                    header = value
                continue
            decode = protobuf.decoder_for(channel.message_encoding, schema)
            assert decode, f"{channel.topic} is neither JSON nor protobuf"
            value = decode(message.data)
            if schema.name.startswith("foxglove."):
                value = published(schema.name, message.data)
            if schema.name == "foxglove.FrameTransforms":
                for transform in value.transforms:
                    q = transform.rotation
                    assert math.isclose(math.hypot(q.x, q.y, q.z, q.w), 1, abs_tol=1e-4)
                    assert transform.timestamp.ToNanoseconds() == message.log_time
                    assert transform.parent_frame_id == "world"
                    placed.add(transform.child_frame_id)
            elif schema.name == "foxglove.SceneUpdate":
                assert len(value.entities) == len(header["scene"]["bodies"])
                for entity in value.entities:
                    check_entity(entity)
                    used.add(entity.frame_id)
            elif schema.name == "foxglove.CompressedImage":
                assert value.format == "png" and value.data.startswith(b"\x89PNG")
                used.add(value.frame_id)
            elif schema.name == "foxglove.RawImage":
                assert value.step == value.width * BYTES_PER_PIXEL[value.encoding]
                assert len(value.data) == value.step * value.height > 0
            elif schema.name == "foxglove.CameraCalibration":
                assert (len(value.K), len(value.P)) == (9, 12)
            elif schema.name == "etude.Samples":
                rows = len(value.times_seconds)
                assert len(value.signals) == rows * len(header["signals"])
                assert len(value.body_poses) == rows * 7 * len(header["scene"]["bodies"]) > 0
    assert counts["/scene"] == 1 and counts["/tf"] > 1
    assert used <= placed, f"no transform places {used - placed}"
    assert counts.total() == summary.statistics.message_count

    # Reading from front to back also checks the CRC of the whole data section.
    with path.open("rb") as stream:
        streamed = NonSeekingReader(stream, validate_crcs=True).iter_messages()
        assert Counter(channel.topic for _, channel, _ in streamed) == counts
    return counts


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trace", type=Path)
    parser.add_argument("--calls", type=int, help="how many calls it must hold")
    parser.add_argument("--pictures", type=int, default=0, help="how many drawn pictures")
    arguments = parser.parse_args()
    found = check(arguments.trace)
    calls = found["/etude/calls"]
    assert arguments.calls in (None, calls), f"{calls} calls, not {arguments.calls}"
    pictures = sum(n for topic, n in found.items() if topic.endswith(("/before", "/after")))
    assert pictures == arguments.pictures, f"{pictures} pictures, not {arguments.pictures}"
    print(f"{arguments.trace.name}: {found.total()} messages and {calls} calls read")
