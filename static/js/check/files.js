// The files behind the editor: finding them in a drop, and keeping them in this browser for the download.
lab.codeFiles = (() => {
  const KEPT_MS = 24 * 3600 * 1000;
  const NOT_YOURS = /^(\.|(node_modules|site-packages|__pycache__|venv|__MACOSX)$)/;
  const isCode = (name) => /\.(py|ipynb)$/.test(name);

  async function inside(entry, path) {
    if (entry.isFile) return isCode(entry.name) ? [new File([await new Promise((...ends) => entry.file(...ends))], path)] : [];
    const reader = entry.createReader(), found = [];
    for (let some; (some = await new Promise((...ends) => reader.readEntries(...ends))).length; ) {
      for (const each of some) if (!NOT_YOURS.test(each.name)) found.push(...(await inside(each, `${path}/${each.name}`)));
    }
    return found;
  }

  // Of several files only the code is sent. A lone one is sent whatever it is, so that the lab can say what it is.
  const toSend = (files) => (files.length > 1 ? files.filter(({ name }) => isCode(name) || /\.zip$/i.test(name)) : files);

  async function dropped({ items, files }) {
    const entries = [...items].map((item) => item.webkitGetAsEntry?.());
    if (!entries.some((entry) => entry?.isDirectory)) return toSend([...files]);
    return (await Promise.all(entries.filter(Boolean).map((entry) => inside(entry, entry.name)))).flat();
  }

  const done = (request) => new Promise((resolve, reject) => Object.assign(request, { onsuccess: () => resolve(request.result), onerror: reject }));

  async function shelf() {
    const opening = indexedDB.open("leaklab.check");
    opening.onupgradeneeded = () => opening.result.createObjectStore("files");
    return (await done(opening)).transaction("files", "readwrite").objectStore("files");
  }

  // A key is the time at which its files were opened. A closed tab cannot tidy up, so the next visit does.
  const quietly = (work) => shelf().then((store) => done(work(store))).catch(() => undefined);
  quietly((store) => store.delete(IDBKeyRange.upperBound(Date.now() - KEPT_MS)));

  return {
    dropped,
    toSend,
    // A copy, because a file that changes on disk can no longer be read.
    copied: (files) => Promise.all(files.map(async (file) => [file.name, await file.arrayBuffer()])),
    keep: (key, copies) => quietly((store) => store.put(copies, key)),
    kept: (key) => quietly((store) => store.get(key)),
    forget: (key) => key && quietly((store) => store.delete(key)),
  };
})();
