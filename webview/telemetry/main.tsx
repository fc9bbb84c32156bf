import { mount } from "../shared/mount";
import { TraceShell } from "../shared/trace/shell";
import { Telemetry } from "./telemetry";

const empty = <p className="notice muted">Run a policy or open a trace to plot its telemetry.</p>;

mount(<TraceShell empty={empty}>{(run) => <Telemetry run={run} />}</TraceShell>);
