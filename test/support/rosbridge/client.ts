import { isGoalOf } from "./messages";

let nextFragmentId = 1;

/** rosbridge's side of one connection. */
export class Client {
  readonly subscriptions = new Map<string, { topic: string; gapSeconds: number; last: number }>();
  private readonly goals = new Map<string, any>();
  private readonly waiting: any[] = [];

  constructor(
    readonly socket,
    private readonly server,
  ) {}

  receive(message) {
    this.waiting.push(message);
    this.drain();
  }

  send(message) {
    const text = JSON.stringify(message);
    const size = this.server.traps.fragmentBytes ?? Infinity;
    if (text.length <= size) return this.socket.send(text);
    const [id, total] = [String(nextFragmentId++), Math.ceil(text.length / size)];
    for (let num = 0; num < total; num++) {
      const data = text.slice(num * size, (num + 1) * size);
      this.socket.send(JSON.stringify({ op: "fragment", id, data, num, total }));
    }
  }

  /** Without send_action_goals_in_new_thread, later requests wait for the goal to end. */
  drain() {
    while (this.waiting.length > 0 && !(this.server.traps.blockingGoals && this.goals.size > 0)) {
      const message = this.waiting.shift();
      this[message.op]?.(message);
    }
  }

  subscribe({ id, topic, type, throttle_rate = 0 }) {
    if (!type) return;
    this.subscriptions.set(id ?? topic, { topic, gapSeconds: throttle_rate / 1000, last: 0 });
    if (topic === "/tf_static")
      for (const msg of this.server.robot.staticTf()) this.send({ op: "publish", topic, msg });
  }

  unsubscribe({ id, topic }) {
    for (const [key, subscription] of this.subscriptions)
      if (id ? key === id : subscription.topic === topic) this.subscriptions.delete(key);
  }

  call_service({ id, service }) {
    const { traps } = this.server;
    const answer = (result, values) =>
      this.send({ op: "service_response", id, service, values, result });
    if (service === "/rosapi/action_servers" && !traps.noRosapi)
      return answer(true, { action_servers: this.server.actionNames });
    const action = this.server.action(service.replace(/\/_action\/cancel_goal$/, ""));
    if (!action || traps.noCancelService) return answer(false, `Service ${service} does not exist`);
    if (action.active) action.cancel();
    answer(true, { return_code: 0, goals_canceling: [] });
  }

  send_action_goal({ id, action: name, action_type, args }) {
    const { traps, robot } = this.server;
    const answer = (fields) => {
      this.goals.delete(id);
      this.send({ op: "action_result", id, action: name, ...fields });
    };
    const refuse = (values) => {
      this.server.refusals.push(values);
      if (traps.silentRefusals) this.goals.delete(id);
      else answer({ values, status: 0, result: false });
    };
    const action = this.server.action(name);
    if (!isGoalOf(action_type, args)) return refuse(`The goal is no ${action_type}`);
    if (action?.type !== action_type) return refuse("No action server available");
    const goal = {
      args,
      action,
      dueSeconds: robot.now + (traps.acceptSeconds ?? 0),
      accept: () => {
        const reason = action.rejection(args);
        if (reason) refuse(`Action goal was rejected: ${reason}`);
        else action.start(goal);
      },
      // `result` only says that the bridge got an answer.
      finish: (status, values) =>
        answer(
          traps.nestedResults
            ? { values: { status, result: values }, result: true }
            : { values, status, result: true },
        ),
    };
    this.goals.set(id, goal);
    if (traps.acceptSeconds) this.server.unaccepted.push(goal);
    else goal.accept();
  }

  /** It knows only this connection's goals, and drops a cancel that comes before acceptance. */
  cancel_action_goal({ id }) {
    const goal = this.goals.get(id);
    if (goal && goal.action.active === goal) goal.action.cancel();
  }
}
