// An SFTP server with the quirks that a login's user name lists, such as "no-fstat+size=0".
// Arguments: its port, and a folder for its host key and for each user's log.
import fs from "node:fs";
import path from "node:path";
import ssh2 from "ssh2";

const [port, folder] = process.argv.slice(2);
const status = ssh2.utils.sftp.STATUS_CODE;
const password = "test pässword";
const statusOfError = { ENOENT: status.NO_SUCH_FILE, ENOTDIR: status.NO_SUCH_FILE, EACCES: status.PERMISSION_DENIED };

function authenticate(login, quirks, log) {
  const decide = (method, answer) => {
    const isAccepted = answer === password && (quirks.get("accepts") ?? "password") === method;
    log(`${method} ${isAccepted ? "accepted" : "refused"}`);
    return isAccepted ? login.accept() : login.reject(["password", "keyboard-interactive"]);
  };

  if (login.method === "password") {
    decide("password", login.password);
  } else if (login.method === "keyboard-interactive") {
    const prompt = { prompt: quirks.get("asks") ?? "Password: ", echo: false };
    login.prompt([prompt], answers => Array.isArray(answers) && decide("prompt", answers[0]));
  } else {
    login.reject(quirks.has("lists-only-prompt") ? ["keyboard-interactive"] : ["password", "keyboard-interactive"]);
  }
}

function serve(sftp, quirks, log) {
  const handles = new Map();
  let nextHandle = 0;

  const on = (request, answer) => sftp.on(request, (id, ...rest) => {
    log(request);
    try {
      answer(id, ...rest);
    } catch (error) {
      sftp.status(id, statusOfError[error.code] ?? status.FAILURE);
    }
  });

  const open = (id, value) => {
    const handle = `${nextHandle++}`;
    handles.set(handle, value);
    sftp.handle(id, Buffer.from(handle));
  };

  const describe = (stat, ofHandle = false) => {
    const has = quirk => quirks.has(quirk) || quirks.has(`${ofHandle ? "fstat" : "stat"}-${quirk}`);
    const isSizeWrong = quirks.has("size") && !(ofHandle && quirks.has("true-fstat"));
    const size = isSizeWrong ? Number(quirks.get("size")) : stat.size;
    const time = Math.floor(stat.mtimeMs / 1000);
    return {
      mode: has("no-types") ? stat.mode & 0o777 : stat.mode,
      ...(has("no-size") ? {} : { size }),
      ...(has("no-times") ? {} : { atime: time, mtime: time }),
    };
  };

  const describeEntry = (parent, filename) => {
    const stat = fs.lstatSync(path.join(parent, filename));
    const type = stat.isDirectory() ? "d" : "-";
    const line = `${stat.isSymbolicLink() ? "l" : type}rw-r--r-- 1 user group 0 Jan 1 2020 ${filename}`;
    return { filename, longname: quirks.has("no-long-names") ? filename : line, attrs: describe(stat) };
  };

  on("LSTAT", (id, name) => sftp.attrs(id, describe(fs.lstatSync(name))));
  on("STAT", (id, name) => sftp.attrs(id, describe(fs.statSync(name))));
  on("READLINK", (id, name) => sftp.name(id, [{ filename: fs.readlinkSync(name) }]));
  on("OPEN", (id, name) => open(id, { file: fs.openSync(name, "r"), position: 0 }));
  on("OPENDIR", (id, name) => open(id, { name, entries: [".", ...fs.readdirSync(name)] }));

  on("FSTAT", (id, handle) => {
    if (quirks.has("no-fstat")) {
      return sftp.status(id, Number(quirks.get("no-fstat") ?? status.OP_UNSUPPORTED));
    }

    sftp.attrs(id, describe(fs.fstatSync(handles.get(`${handle}`).file), true));
  });

  on("REALPATH", (id, name) => {
    if (quirks.has("resolves-only-folders") && !fs.statSync(name).isDirectory()) {
      return sftp.status(id, Number(quirks.get("resolves-only-folders") ?? status.NO_SUCH_FILE));
    }

    sftp.name(id, [{ filename: name.endsWith("/malformed") ? "" : fs.realpathSync.native(name) }]);
  });

  on("READDIR", (id, handle) => {
    const { name, entries } = handles.get(`${handle}`);
    const page = entries.splice(0, 100).map(entry => describeEntry(name, entry));
    return page.length > 0 ? sftp.name(id, page) : sftp.status(id, status.EOF);
  });

  on("READ", (id, handle, offset, length) => {
    const opened = handles.get(`${handle}`);
    if (quirks.has("no-seek") && offset !== opened.position) {
      return sftp.status(id, status.FAILURE);
    }

    const block = Number(quirks.get("block") ?? Infinity);
    const buffer = Buffer.alloc(Math.min(length, block - (offset % block)));
    const count = fs.readSync(opened.file, buffer, 0, buffer.length, offset);
    opened.position = offset + count;
    return count > 0 ? sftp.data(id, buffer.subarray(0, count)) : sftp.status(id, status.EOF);
  });

  on("CLOSE", (id, handle) => {
    const { file } = handles.get(`${handle}`);
    handles.delete(`${handle}`);
    if (file !== undefined) {
      fs.closeSync(file);
    }

    sftp.status(id, status.OK);
  });
}

const hostKey = ssh2.utils.generateKeyPairSync("ecdsa", { bits: 256 });
fs.writeFileSync(path.join(folder, "host.pub"), hostKey.public);

new ssh2.Server({ hostKeys: [hostKey.private] }, client => {
  let quirks;
  const log = line => fs.appendFileSync(path.join(folder, `${quirks.get("log")}.log`), `${line}\n`);
  client.setNoDelay(true);
  client.on("error", () => {});
  client.on("authentication", login => {
    quirks = new Map(login.username.split("+").map(quirk => quirk.split("=")));
    authenticate(login, quirks, log);
  });
  client.on("session", accept => accept().on("sftp", start => serve(start(), quirks, log)));
}).listen(Number(port), "127.0.0.1");
