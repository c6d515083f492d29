// A webhook receiver built on the cloudevents and standardwebhooks packages. Arguments: PORT SECRET.
// It prints a line of JSON for each POST: the event that it accepted, or why it refused.
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { CloudEvent, HTTP } from "cloudevents";
import { Webhook } from "standardwebhooks";

const [port, secret] = process.argv.slice(2);

/**
 * @param {import("node:http").IncomingHttpHeaders} headers
 * @param {string} body
 * @returns {object}
 */
function accept(headers, body) {
  new Webhook(secret).verify(body, headers);
  const event = HTTP.toEvent({ headers, body });

  // The package fills in what is missing, so the body itself is validated too.
  new CloudEvent(JSON.parse(body), true).validate();
  return { delivery: headers["webhook-id"], id: event.id, type: event.type, source: event.source, time: event.time, data: event.data };
}

createServer(async (request, response) => {
  const body = (await buffer(request)).toString();
  if (request.method !== "POST") {
    response.writeHead(405).end();
    return;
  }

  try {
    console.log(JSON.stringify(accept(request.headers, body)));
    response.writeHead(204).end();
  } catch (error) {
    console.log(JSON.stringify({ refused: error.message }));
    response.writeHead(401).end();
  }
}).listen(Number(port), "127.0.0.1", function () {
  console.log(`listening on ${this.address().port}`);
});
