'use strict';

// Keeps the link to the program, and does what it says: shows its frames, and sets the title, the
// pointer, the clipboard and the address.

const RECONNECT_MS = 1000, ADDRESS_MS = 350, NOTICE_MS = 5000;
const [canvas, field, notice] = ['canvas', 'textarea', 'p'].map(tag => document.querySelector(tag));
const tabId = crypto.getRandomValues(new Uint32Array(3)).join('-');
const painter = new Painter(canvas);
const input = new Input(canvas, field, send);
let socket, addressTimer, framesToShow = 0, reading = Promise.resolve();

function send(message) {
  if (socket?.readyState === WebSocket.OPEN) socket.send(message);
}

function tell(text, onClick = null) {
  notice.textContent = text;
  notice.hidden = !text;
  notice.onclick = onClick;
}

const scale = () => clamp(devicePixelRatio, 1, 4);
const size = () => `${innerWidth} ${innerHeight} ${scale()}`;

// A window that is moved to another screen may change its density and keep its size.
function watchDensity() {
  matchMedia(`(resolution: ${devicePixelRatio}dppx)`).addEventListener('change', () => {
    send('size ' + size());
    watchDensity();
  }, {once: true});
}

// The address ends with the arguments of `tracectl view`, joined with &.
function viewInAddress() {
  return [...new URLSearchParams(location.hash.slice(1).replaceAll('=', '%3D')).keys()];
}

function putInAddress(view) {
  const encode = word => encodeURIComponent(word).replace(/%(40|2F|3A|3D)/g, decodeURIComponent);
  // Browsers limit how often it may change.
  clearTimeout(addressTimer);
  addressTimer = setTimeout(
      () => history.replaceState(null, '', '#' + view.map(encode).join('&')), ADDRESS_MS);
}

// A browser may refuse when the key that asked for it is a round trip old.
function copy(text) {
  navigator.clipboard.writeText(text).catch(() => tell('Click here to copy it.', () => {
    tell('');
    copy(text);
  }));
}

function obey({error, copied, title, cursor, caret, view}) {
  if (error !== undefined) {
    socket.onclose = null;
    socket.close();
    return tell(error);
  }
  if (copied !== undefined) return copy(copied);
  document.title = title;
  canvas.style.cursor = cursor;
  input.setCaret(caret);
  if (view) putInAddress(view);
}

// Frames are confirmed only once painted, so a slow or a hidden page is sent fewer.
function show() {
  painter.paint();
  canvas.style.width = `${canvas.width / scale()}px`;
  // A page that is smaller than the least picture scrolls.
  const fits = innerWidth >= 640 && innerHeight >= 360;
  document.documentElement.style.overflow = fits ? 'hidden' : 'auto';
  for (; framesToShow > 0; --framesToShow) send('shown');
}

async function readFrame(deflated) {
  const inflated = new Response(deflated).body.pipeThrough(new DecompressionStream('deflate'));
  painter.read(new Uint8Array(await new Response(inflated).arrayBuffer()));
  if (framesToShow++ === 0) requestAnimationFrame(show);
}

function connect() {
  const query = new URLSearchParams(location.search);
  query.set('tab', tabId);
  query.set('size', size());
  for (const word of viewInAddress()) query.append('view', word);
  socket = new WebSocket(`ws://${location.host}/socket?${query}`);
  socket.binaryType = 'arraybuffer';
  socket.onopen = () => {
    tell('');
    input.forget();
    if (size() !== query.get('size')) send('size ' + size());
  };
  socket.onmessage = ({data}) => {
    if (typeof data === 'string') obey(JSON.parse(data));
    else reading = reading.then(() => readFrame(data)).catch(() => socket.close());
  };
  socket.onclose = () => setTimeout(reconnect, RECONNECT_MS / 4);
}

// A WebSocket does not say why it was refused, so this asks for the page first.
async function reconnect() {
  tell('The connection to tracectl is lost. Trying again…');
  try {
    const reply = await fetch(location.href);
    if (reply.ok) connect();
    else tell(await reply.text());
  } catch {
    setTimeout(reconnect, RECONNECT_MS);
  }
}

addEventListener('resize', () => send('size ' + size()));
addEventListener('hashchange', () => location.reload());
addEventListener('dragover', event => event.preventDefault());
addEventListener('drop', event => {
  event.preventDefault();
  tell('tracectl reads the files of the machine that it runs on. Press Ctrl+O to open one.');
  setTimeout(tell, NOTICE_MS, '');
});
watchDensity();
connect();
