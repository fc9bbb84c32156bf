export const STATUS = { succeeded: 4, canceled: 5, aborted: 6 };

export function stampOf(seconds) {
  const sec = Math.floor(seconds);
  return { sec, nanosec: Math.min(999999999, Math.round((seconds - sec) * 1e9)) };
}

export const secondsOf = (stamp) => (stamp?.sec ?? 0) + (stamp?.nanosec ?? 0) / 1e9;

export const headerOf = (seconds, frame = "") => ({ stamp: stampOf(seconds), frame_id: frame });

export const xyz = ([x, y, z]) => ({ x, y, z });

export function transformOf(seconds, parent, child, { position, wxyz: [w, x, y, z] }) {
  return {
    header: headerOf(seconds, parent),
    child_frame_id: child,
    transform: { translation: xyz(position), rotation: { x, y, z, w } },
  };
}

const TIME = { sec: "int", nanosec: "int" };
const HEADER = { stamp: TIME, frame_id: "string" };
const NUMBERS = ["float"];
const TOLERANCES = [
  { name: "string", position: "float", velocity: "float", acceleration: "float" },
];

const GOALS = {
  "control_msgs/action/FollowJointTrajectory": {
    trajectory: {
      header: HEADER,
      joint_names: ["string"],
      points: [
        { positions: NUMBERS, velocities: NUMBERS, accelerations: NUMBERS, time_from_start: TIME },
      ],
    },
    path_tolerance: TOLERANCES,
    goal_tolerance: TOLERANCES,
    goal_time_tolerance: TIME,
  },
  "control_msgs/action/GripperCommand": { command: { position: "float", max_effort: "float" } },
  "control_msgs/action/ParallelGripperCommand": {
    command: {
      header: HEADER,
      name: ["string"],
      position: NUMBERS,
      velocity: NUMBERS,
      effort: NUMBERS,
    },
  },
};

function fits(value, shape) {
  if (shape === "int") return Number.isInteger(value);
  if (shape === "float") return typeof value === "number";
  if (shape === "string") return typeof value === "string";
  if (Array.isArray(shape)) return Array.isArray(value) && value.every((v) => fits(v, shape[0]));
  return Object.entries(value).every(([key, field]) => key in shape && fits(field, shape[key]));
}

/** rosbridge refuses unknown fields and wrong types. */
export const isGoalOf = (type, args) => type in GOALS && fits(args, GOALS[type]);
