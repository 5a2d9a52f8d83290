/** For each line of the bundle, the user's `file:line`, or "" if it is the SDK's. */
export type Places = readonly string[];

const FRAME = /^(\s*at .*?)\(?[^\s(]*bundle\.js:(\d+)(?::\d+)?\)?$/;

/** Rewrites a stack trace to name the user's files, and leaves out the SDK's frames. */
export function inUsersTerms(stack: string, places: Places): string {
  const lines = stack.trimEnd().split("\n");
  return lines
    .flatMap((line) => {
      const frame = FRAME.exec(line);
      if (!frame) return line;
      const place = places[Number(frame[2]) - 1];
      return place ? `${frame[1]}(${place})` : [];
    })
    .join("\n");
}
