/** One machine of an EC2 Auto Scaling group. */
export type GroupInstance = {
  id: string;
  zone: string;
  /** AWS's lifecycle state, such as `Pending`, `InService`, `Standby` or `Terminating:Wait`. */
  state: string;
  isHealthy: boolean;
  /** Against scale-in. It does not stop a call to terminate, so the caller must honour it. */
  isProtected: boolean;
  weight?: number;
  /** EC2 gives these two, and may not know a new instance yet. */
  privateIp?: string;
  launchedAt?: number;
};

/** A launch or a termination, whoever asked for it. */
export type Activity = {
  startedAt: number;
  status: 'running' | 'succeeded' | 'failed';
  /** Whether AWS began it to level the group's zones. */
  isRebalance: boolean;
  /** AWS's words for what it did, or why it failed. */
  text: string;
};

export type Group = {
  name: string;
  min: number;
  max: number;
  desired: number;
  /** Whether these sizes count weights, CPUs or memory, and not machines. */
  isWeighted: boolean;
  zones: string[];
  /** Such as `Launch`, `Terminate` and `AZRebalance`. */
  suspended: string[];
  instances: GroupInstance[];
  /** The latest ones, newest first. */
  activities: Activity[];
};

/** The groups whose machines are the agents. Each call throws a GroupsError if it fails. */
export type Groups = {
  /** Gives every named group, in that order, or fails. */
  describe(names: string[], deadline: number): Promise<Group[]>;
  /** Never lower it: AWS would choose which machine to end. It is sent once. */
  setDesired(name: string, desired: number, deadline: number): Promise<void>;
  /** Ends the machine, and lowers its group's desired capacity by one. It is sent once. */
  terminate(instanceId: string, deadline: number): Promise<void>;
};

export class GroupsError extends Error {
  /** Whether AWS said no. Otherwise the call may have worked, and only a look can tell. */
  readonly isRefusal: boolean;

  constructor(message: string, isRefusal: boolean) {
    super(message);
    this.isRefusal = isRefusal;
  }
}
