/** What each colour and lane means. columns.js has the same for the tables. */

/** @typedef {[title: string, text: string]} Explanation */

/** @type {Record<string, Explanation>} */
export const GLOSSARY = {
  execution: ["Execution", "The thread is on a core. That includes spinning, and work that the kernel does for it. Click a segment for the nearest sample of its stack."],
  synchronization: ["Synchronization", "The thread is blocked on another thread or process: a mutex, condition, semaphore, barrier, join, file lock or child. An idle pool thread waits this way too, which is no fault."],
  io: ["I/O", "The thread is blocked on a file, pipe, socket or device, or in poll or its kin."],
  sleep: ["Sleep", "The thread sleeps for a set time, or is off its core after a yield."],
  memory: ["Memory", "The thread is blocked in a page fault, in reclaim, or on its process's address-space lock."],
  preemption: ["Preemption", "The thread could run but has no core: another thread displaced it, or it was woken and is still queued. Much of this means more runnable threads than cores."],
  ui: ["UI", "The thread waits in a user interface's event loop. This is health, and no loss."],
  blocked: ["Blocked", "The thread is blocked, and the trace does not hold the reason."],
  unknown: ["Unknown", "This time was not seen: events were lost, or the capture level has none. Nothing is guessed."],

  target: ["The program", "The cores that the recorded program and its child processes used."],
  selected: ["Selected threads", "This recording is of no one program, so these are all of the machine's threads, unless --process or --thread chose some."],
  other: ["Other processes", "The cores that all other processes used, the tracer among them."],
  system: ["System", "The cores that kernel threads and interrupts used."],
  idle: ["Idle", "Cores on which nothing ran."],
  level: ["Cores in use", "The height of the graph is logical cores: the machine's, or on a large one, as many as are in use. Each step is a mean over a few pixels of time, so it can be a fraction."],

  process: ["Process", "The heading of one process's threads, with its children below them. A click chooses the threads, and its triangle folds all of that into summed states. Drag it to move it, or right-click to pin it."],
  pool: ["Pool", "Threads whose names differ only in their numbers. The graph stacks how many are in each state. A click unfolds them."],
  pack: ["Short-lived processes", "Processes that live for under half of the recording, apart by whether they mostly work or wait for others. The graph stacks how many of their threads are in each state."],
  packed: ["Short-lived processes", "Each bar is a process, with a colour for its program. A click on it opens its threads."],
  chart: ["Flame chart", "The thread's stacks over time, from its samples and waits, with callers on top. It has the program's own functions and those that they call. A gap is time without a stack."],
  overlaps: ["Overlapping spans", "The area is how many spans are open at once, and the line is the duration of the longest of them. A click unfolds the channel at that span."],
  thread: ["Thread lane", "One thread from its start to its end, coloured by state. Waits are drawn thinner than execution and preemption. Where a pixel holds several segments, their states are stacked. Click the name to choose the lane, drag it to move it, and click its triangle for a flame chart."],
  channel: ["Marker channel", "The markers that one thread wrote to one series of one provider. Flags and messages have the first row, and nested or overlapping spans a row each."],
  disk: ["Disk lane", "The shown threads' requests to block devices, each from its issue to its completion. What the page cache serves never reaches a disk, and is not here."],
  core: ["Core lane", "What ran on one logical core. Each of the program's threads has a colour, and other processes are grey. A colour that hops between lanes is a thread that leaves its warm caches behind."],
  span: ["Span", "A phase between cv_span_enter and cv_span_leave. Its category chooses the colour. One that was never left fades out, and one whose start a ring overwrote has a jagged edge. Several that are too short to draw merge, with their count."],
  overwritten: ["Markers overwritten", "The ring kept the scheduler's events of this time, but not all of its markers, so none is shown. Raise --ring, or record fewer markers with --providers."],
  flag: ["Flag", "An instant that the program marked. Its category chooses the colour, and its importance the size."],
  message: ["Message", "A note that the program wrote. Its category chooses the colour, and its importance the size."],
  alert: ["Alert", "A critical flag that the program raised with cv_alert."],
  counter: ["Counter", "A value that the program set with cv_counter, from any of the process's threads. Beside its name are the least and the greatest value of the whole recording."],
  flow: ["Flow", "Work that was handed over with cv_flow_begin. The arrow ends where cv_flow_end picked it up. Where over 40 cross the view, only those of the picked item, or of the one under the pointer, are drawn."],
  scenario: ["Scenario", "A phase of the whole program, from cv_scenario_enter. It shows above and below each view."],

  path: ["Critical path", "The chain of segments, through wake-ups, that set the length of the run, or of the picked span. Only work on this line shortens it."],
  cost: ["Cost", "The core time that this fault wasted, and its share of the allowed cores times the duration. For oversubscription it is the time that each thread stood in the queue."],
  "my-code": ["My code", "Keeps only the program's own functions, and those that they call directly."],
  navigator: ["Navigator", "The program's use of the cores over the whole run. The frame is the part in view: drag it to pan, or drag beside it to choose another part."],
  axis: ["Time axis", "Time since the recording began. Drag along it to measure."],
  profile: ["Visible Timeline Profile", "Each state's share of the shown threads' time in the range in view. Click an entry for its report."],
  capture: ["Capture level", "What could be recorded. \"full\" has every context switch with its stack. At any other level, the warnings say what is missing and how to get it."],
  lost: ["Lost events", "The tracer's buffers overflowed. The time that the lost events cover is hatched as unknown. Record again with a larger --buffer-size."],
};

/**
 * Gives an element its "What is this?" text.
 * @template {HTMLElement} T
 * @param {T} target
 * @param {string | Explanation} topic a key of the glossary, or a text of its own
 */
export function explained(target, topic) {
  const [title, text] = typeof topic === "string" ? GLOSSARY[topic] : topic;
  Object.assign(target.dataset, { help: title, helpText: text });
  target.title ||= text;
  return target;
}
