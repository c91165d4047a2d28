// The service that a ResourceManager offers its NodeManagers. See doc.go for the rules.
// Application and container ids travel as the text that Hadoop prints.

namespace go nodeapi

struct Resource {
  1: i64 memoryMB
  2: i32 vcores
}

/** What processes were measured to use. */
struct Usage {
  1: i64 residentMB
  /** Processor time per second of wall time. */
  2: double cores
}

struct Health {
  /** An unhealthy node gets no new containers. */
  1: bool healthy
  /** Why the node is unhealthy. Users read it as the reason for their wait. */
  2: string report
}

/** A container that the node has accepted and that has not ended. All but id come from its token. */
struct RunningContainer {
  1: string id
  2: Resource resource
  3: i32 priority
  4: i64 allocationRequestID
  5: i64 createdUnixMilli
}

/** A container whose processes are all gone, so that its resources can be given out again. */
struct Completion {
  1: string id
  /** The process's exit code, or one of YARN's negative statuses. */
  2: i32 exitStatus
  /** For a failure, its cause and the end of its standard error. A master's reach the submitter. */
  3: string diagnostics
}

struct Registration {
  /** With port, the node's id: where masters reach its container manager. */
  1: string host
  2: i32 port
  /** Zero if the node serves no HTTP. */
  3: i32 httpPort
  4: Resource capacity
  5: Health health
  6: list<RunningContainer> running
  /** Completions that no call has yet delivered, and those that a heartbeat has not yet let go. */
  7: list<Completion> completed
  /** Applications that have files on the node, or logs that it has yet to move to HDFS. */
  8: list<string> applications
}

/** One registration of one node. */
struct Session {
  1: string host
  2: i32 port
  3: i64 number
}

struct Registered {
  1: Session session
  /** The rmIdentifier of valid container tokens. */
  2: i64 rmIdentifier
  3: i64 heartbeatIntervalMillis
  4: string rack
  /** The ResourceManager's time. No container that was granted before it may start. */
  5: i64 sinceUnixMilli
}

struct Heartbeat {
  1: Health health
  /** Use by all containers together. */
  2: Usage containersUsage
  /** Use by the whole machine. */
  3: Usage nodeUsage
  /** Ids of the containers that the node has accepted and that have not ended. */
  4: list<string> running
  /** As in Registration. Once no node lists an application that has ended, its HDFS tokens are cancelled. */
  5: list<string> applications
}

/**
 * End a container. The node always answers with a Completion: at once if the container has ended
 * or was never started, in which case the node also refuses to start it later.
 */
struct Kill {
  1: string id
  2: i32 exitStatus
  3: string diagnostics
}

/** Every order after the one that the node acknowledged. Obeying an order twice is harmless. */
struct Orders {
  /** The number of the last order here, to be sent in the next call of awaitOrders. */
  1: i64 through
  2: list<Kill> kills
  /** Applications whose files the node may now remove. */
  3: list<string> finishedApplications
}

/** The session is over or unknown: register again, keeping the running containers. */
exception Resync {
  1: string reason
}

/** The node may not be part of the cluster: end its containers and stop. */
exception ShutDown {
  1: string reason
}

service NodeTracker {
  /** Starts a session, and ends the node's earlier one. Its containers that are not listed are lost. */
  Registered registerNode(1: Registration registration) throws (1: ShutDown shutDown)

  /**
   * Sent at the agreed interval, and at once when health changes. Of the completions delivered
   * before the call, the node keeps for its next registration only those whose ids it returns.
   */
  list<string> heartbeat(1: Session session, 2: Heartbeat heartbeat) throws (1: Resync resync, 2: ShutDown shutDown)

  /** Sent at once when containers end, and repeated until it succeeds. */
  void complete(1: Session session, 2: list<Completion> completions) throws (1: Resync resync, 2: ShutDown shutDown)

  /**
   * Acknowledges the orders through after (0 in a new session) and returns as soon as there are
   * later ones, or with none after waitMillis.
   */
  Orders awaitOrders(1: Session session, 2: i64 after, 3: i64 waitMillis) throws (1: Resync resync, 2: ShutDown shutDown)

  /** Leaves the cluster. Containers that were not reported complete count as lost. */
  void unregisterNode(1: Session session)
}

/** All that a standby serves. It refuses every other call, and the caller then tries another ResourceManager. */
service Role {
  bool isActive()
}
