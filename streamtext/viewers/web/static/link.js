// The connection to the program. It is made again for ever, so a page outlives a restart.

const SILENCE = 3000; // ms without a message, after which the program is not responding
const RETRY = 1000;

// A path on the server, with the page's token.
export function address(path, parameters = {}) {
  const token = new URLSearchParams(location.search).get("token");
  const query = new URLSearchParams({ ...parameters, ...(token && { token }) });
  return query.size ? `${path}?${query}` : path;
}

// `request` says what the page wants next. `trouble` gets "silent", "refused" or "gone".
export function connect({ request, greet = () => {}, show, trouble }) {
  const socket = new WebSocket(location.origin.replace("http", "ws") + address("/live"));
  let update, blobs, watchdog;

  function ask() {
    if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify({ density: devicePixelRatio, ...request() }));
  }

  function watch() {
    clearTimeout(watchdog);
    watchdog = setTimeout(() => {
      if (update) trouble("silent");
      watchdog = setTimeout(again, 5 * SILENCE); // a link that the network lost never closes
    }, SILENCE);
  }

  async function again() {
    clearTimeout(watchdog);
    socket.onmessage = socket.onclose = null;
    socket.close();
    if (update) trouble("gone");
    const answer = await fetch(address("/"), { signal: AbortSignal.timeout(SILENCE) }).catch(() => null);
    if (!answer?.ok) trouble(answer?.status === 403 ? "refused" : "gone");
    setTimeout(connect, RETRY, { request, greet, show, trouble });
  }

  let showing = Promise.resolve();
  socket.onmessage = ({ data }) => {
    watch();
    if (data === "") return;
    if (typeof data === "string") [update, blobs] = [JSON.parse(data), []];
    else blobs.push(data);
    if (update.greeting) {
      greet(update.greeting);
      ask();
    } else if (blobs.length === update.pictures) {
      // A picture and its overlay change together, so outlines never trail their lines.
      showing = Promise.all(blobs.map((blob) => createImageBitmap(blob))).then((pictures) => {
        show(update, pictures);
        for (const picture of pictures) picture.close();
        // A tab that nobody sees asks only now and then.
        setTimeout(ask, document.hidden && pictures.length ? 1000 : 0);
      });
    }
  };
  socket.onclose = () => showing.finally(again);
  watch();
}
