// Follows a server-sent event stream with a Bearer token, which EventSource cannot send, and reconnects by itself.
lab.follow = async (address, token, { onEvent, onLost, onRefused }) => {
  // The server pings every 15 seconds. A longer silence means the connection died unnoticed, as on a sleeping phone.
  const SILENCE_MS = 40000;
  let connection;
  let wake = () => {};
  const renew = () => {
    connection?.abort();
    wake();
  };
  addEventListener("online", renew);
  document.addEventListener("visibilitychange", renew);

  function dispatch(block) {
    const lines = block.split("\n");
    const field = (name) => lines.filter((line) => line.startsWith(`${name}:`)).map((line) => line.slice(name.length + 2));
    if (field("event").length) onEvent(field("event")[0], field("data").join("\n"));
  }

  for (let failures = 0; ; failures++) {
    // A browser has six connections to a host, so six hidden tabs that kept their streams would block every other page.
    while (document.hidden) {
      await new Promise((resolve) => (wake = resolve));
      failures = 0;
    }
    connection = new AbortController();
    let watchdog = setTimeout(renew, SILENCE_MS);
    try {
      const response = await fetch(address, { headers: { Authorization: `Bearer ${token}` }, signal: connection.signal });
      if ([401, 403, 404].includes(response.status)) return onRefused(response.status);
      const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
      for (let buffer = "", chunk; response.ok && !(chunk = await reader.read()).done; failures = 0) {
        clearTimeout(watchdog);
        watchdog = setTimeout(renew, SILENCE_MS);
        const blocks = (buffer + chunk.value).split("\n\n");
        buffer = blocks.pop();
        blocks.forEach(dispatch);
      }
    } catch {
      // Whatever went wrong, the answer is to connect again.
    } finally {
      clearTimeout(watchdog);
    }
    if (failures && !document.hidden) onLost();
    await new Promise((resolve) => setTimeout((wake = resolve), Math.min(300 * 2 ** failures, 3000) * (0.5 + Math.random())));
  }
};
