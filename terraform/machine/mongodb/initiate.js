// Starts the replica set and creates its accounts, in mongosh. Finished steps are skipped,
// so the set-up runs this until it succeeds.
/* global db, process, require, rs */

const secret = (name) => require("fs").readFileSync(`/run/braid-secrets/${name}`, "utf8");

if (!db.hello().setName) {
  rs.initiate({ _id: "braid", members: [{ _id: 0, host: process.env.ENDPOINT }] });
}
if (!db.hello().isWritablePrimary) {
  throw new Error("the replica set has no primary yet");
}

const admin = db.getSiblingDB("admin");
const adminPassword = secret("mongodb-admin-password");
try {
  admin.auth("admin", adminPassword);
} catch {
  admin.createUser({ user: "admin", pwd: adminPassword, roles: ["root"] });
  admin.auth("admin", adminPassword);
}

const braid = db.getSiblingDB("braid");
if (!braid.getUser("braid")) {
  braid.createUser({ user: "braid", pwd: secret("mongodb-password"), roles: ["readWrite", "dbAdmin"] });
}
