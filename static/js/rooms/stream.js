// Keeps an EventSource open while the page is in view. Left alone, it gives up at a proxy's 502 and never notices silence.
// `prepare` runs before each connection, and resolves to the address.
lab.follow = (prepare, listeners, onLost) => {
  // The server sends a heartbeat every 15 seconds. A longer silence means a dead connection, as on a sleeping phone.
  const SILENCE_MS = 40000;
  let attempt, source, timer;
  let failures = 0;

  function disconnect() {
    attempt?.abort();
    source?.close();
    clearTimeout(timer);
  }

  function retry() {
    disconnect();
    if (failures) onLost();
    // A random share keeps a whole class from coming back in the same instant.
    timer = setTimeout(connect, Math.min(300 * 2 ** failures++, 3000) * (0.5 + Math.random()));
  }

  function watchForSilence() {
    clearTimeout(timer);
    timer = setTimeout(retry, SILENCE_MS);
  }

  async function connect() {
    disconnect();
    // A browser has six connections to a host, so six hidden tabs that kept their streams would block every other page.
    if (document.hidden) return;
    const { signal } = (attempt = new AbortController());
    watchForSilence();
    const address = await prepare(signal).catch(() => null);
    if (signal.aborted) return;
    if (!address) return retry();
    source = new EventSource(address);
    source.onerror = retry;
    for (const [name, listen] of Object.entries({ heartbeat() {}, ...listeners })) {
      source.addEventListener(name, ({ data }) => {
        failures = 0;
        watchForSilence();
        listen(data);
      });
    }
  }

  addEventListener("online", connect);
  document.addEventListener("visibilitychange", connect);
  connect();
};
