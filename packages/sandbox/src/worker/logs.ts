import { MOST_LOG_CHARACTERS, MOST_LOG_LINES } from "../bounds.ts";
import type { Channel } from "./channel.ts";

export interface Logs {
  /** False once no more lines will be kept. */
  add(line: string): boolean;
  close(): void;
}

/** Each line leaves at once, so that a program that is killed later keeps its logs. */
export function openLogs(channel: Channel): Logs {
  let lines = 0;
  let room = MOST_LOG_CHARACTERS;
  let dropped = 0;
  const isOpen = (): boolean => lines < MOST_LOG_LINES && room > 0;
  return {
    add(line) {
      if (isOpen()) {
        lines++;
        channel.write("log", 0, line.slice(0, room));
        if (line.length > room) channel.write("notice", 0, `The logs were cut at ${MOST_LOG_CHARACTERS} characters.`);
        room -= line.length;
        channel.flush();
      } else if (++dropped === 1) {
        channel.write("notice", 0, `Only the first ${lines} log lines were kept. Return the data instead.`);
        channel.flush();
      }
      return isOpen();
    },
    close() {
      if (dropped > 0) channel.write("notice", 0, `${dropped} later log lines were dropped.`);
    },
  };
}
