/** Each field as `name: [number, type]`; a type that ends in [] repeats. */
export type Fields = Record<string, [number, string]>;

/**
 * Foxglove's names and field numbers are fixed by its published schemas. Viewers expect every
 * field of a schema, so those that Etude leaves empty are here too. Enums are plain integers.
 */
export const MESSAGES = {
  "google.protobuf.Timestamp": { seconds: [1, "int64"], nanos: [2, "int32"] },
  "foxglove.Vector3": { x: [1, "double"], y: [2, "double"], z: [3, "double"] },
  "foxglove.Quaternion": { x: [1, "double"], y: [2, "double"], z: [3, "double"], w: [4, "double"] },
  "foxglove.RawImage": {
    timestamp: [1, ".google.protobuf.Timestamp"],
    width: [2, "fixed32"],
    height: [3, "fixed32"],
    encoding: [4, "string"],
    step: [5, "fixed32"],
    data: [6, "bytes"],
    frame_id: [7, "string"],
  },
  "foxglove.CameraCalibration": {
    timestamp: [1, ".google.protobuf.Timestamp"],
    width: [2, "fixed32"],
    height: [3, "fixed32"],
    distortion_model: [4, "string"],
    D: [5, "double[]"],
    K: [6, "double[]"],
    R: [7, "double[]"],
    P: [8, "double[]"],
    frame_id: [9, "string"],
  },
  "foxglove.FrameTransform": {
    timestamp: [1, ".google.protobuf.Timestamp"],
    parent_frame_id: [2, "string"],
    child_frame_id: [3, "string"],
    translation: [4, ".foxglove.Vector3"],
    rotation: [5, ".foxglove.Quaternion"],
  },
  "foxglove.FrameTransforms": { transforms: [1, ".foxglove.FrameTransform[]"] },
  "foxglove.CompressedImage": {
    timestamp: [1, ".google.protobuf.Timestamp"],
    data: [2, "bytes"],
    format: [3, "string"],
    frame_id: [4, "string"],
  },
  "google.protobuf.Duration": { seconds: [1, "int64"], nanos: [2, "int32"] },
  "foxglove.Point3": { x: [1, "double"], y: [2, "double"], z: [3, "double"] },
  "foxglove.Color": { r: [1, "double"], g: [2, "double"], b: [3, "double"], a: [4, "double"] },
  "foxglove.Pose": { position: [1, ".foxglove.Vector3"], orientation: [2, ".foxglove.Quaternion"] },
  "foxglove.SceneEntityDeletion": { timestamp: [1, ".google.protobuf.Timestamp"], type: [2, "int32"], id: [3, "string"] },
  "foxglove.KeyValuePair": { key: [1, "string"], value: [2, "string"] },
  "foxglove.ArrowPrimitive": { pose: [1, ".foxglove.Pose"], shaft_length: [2, "double"], shaft_diameter: [3, "double"], head_length: [4, "double"], head_diameter: [5, "double"], color: [6, ".foxglove.Color"] },
  "foxglove.CubePrimitive": { pose: [1, ".foxglove.Pose"], size: [2, ".foxglove.Vector3"], color: [3, ".foxglove.Color"] },
  "foxglove.SpherePrimitive": { pose: [1, ".foxglove.Pose"], size: [2, ".foxglove.Vector3"], color: [3, ".foxglove.Color"] },
  "foxglove.CylinderPrimitive": { pose: [1, ".foxglove.Pose"], size: [2, ".foxglove.Vector3"], bottom_scale: [3, "double"], top_scale: [4, "double"], color: [5, ".foxglove.Color"] },
  "foxglove.LinePrimitive": { type: [1, "int32"], pose: [2, ".foxglove.Pose"], thickness: [3, "double"], scale_invariant: [4, "bool"], points: [5, ".foxglove.Point3[]"], color: [6, ".foxglove.Color"], colors: [7, ".foxglove.Color[]"], indices: [8, "fixed32[]"] },
  "foxglove.TriangleListPrimitive": { pose: [1, ".foxglove.Pose"], points: [2, ".foxglove.Point3[]"], color: [3, ".foxglove.Color"], colors: [4, ".foxglove.Color[]"], indices: [5, "fixed32[]"] },
  "foxglove.TextPrimitive": { pose: [1, ".foxglove.Pose"], billboard: [2, "bool"], font_size: [3, "double"], scale_invariant: [4, "bool"], color: [5, ".foxglove.Color"], text: [6, "string"] },
  "foxglove.ModelPrimitive": { pose: [1, ".foxglove.Pose"], scale: [2, ".foxglove.Vector3"], color: [3, ".foxglove.Color"], override_color: [4, "bool"], url: [5, "string"], media_type: [6, "string"], data: [7, "bytes"] },
  "foxglove.SceneEntity": { timestamp: [1, ".google.protobuf.Timestamp"], frame_id: [2, "string"], id: [3, "string"], lifetime: [4, ".google.protobuf.Duration"], frame_locked: [5, "bool"], metadata: [6, ".foxglove.KeyValuePair[]"], arrows: [7, ".foxglove.ArrowPrimitive[]"], cubes: [8, ".foxglove.CubePrimitive[]"], spheres: [9, ".foxglove.SpherePrimitive[]"], cylinders: [10, ".foxglove.CylinderPrimitive[]"], lines: [11, ".foxglove.LinePrimitive[]"], triangles: [12, ".foxglove.TriangleListPrimitive[]"], texts: [13, ".foxglove.TextPrimitive[]"], models: [14, ".foxglove.ModelPrimitive[]"] },
  "foxglove.SceneUpdate": { deletions: [1, ".foxglove.SceneEntityDeletion[]"], entities: [2, ".foxglove.SceneEntity[]"] },
  "etude.Samples": {
    times_seconds: [1, "double[]"],
    signals: [2, "float[]"],
    body_poses: [3, "float[]"],
  },
} satisfies Record<string, Fields>;

export type MessageName = keyof typeof MESSAGES;

