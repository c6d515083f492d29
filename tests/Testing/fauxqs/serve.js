import { buildApp } from "fauxqs";

// The package's own launcher always listens on every interface.
await buildApp({ logger: false }).listen({ host: process.argv[2], port: Number(process.argv[3]) });
