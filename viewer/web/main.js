import { fetchRecording } from "./api.js";
import { showRecording, showWarning } from "./header.js";
import { watchInput } from "./input.js";
import { ThreadsView } from "./threads-view.js";

try {
  const recording = await fetchRecording();
  showRecording(recording);
  watchInput(new ThreadsView(recording));
} catch (error) {
  showWarning(`The recording could not be loaded: ${error}`);
}
