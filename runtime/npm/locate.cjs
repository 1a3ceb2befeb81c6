// Prints the path of this machine's binary.
//
// The platform packages are no dependencies of this one: npm would fetch them from the public
// registry, where their names may be someone else's.
const { version } = require("./package.json");

const name = `zurdo-${process.platform}-${process.arch}`;
try {
  process.stdout.write(require.resolve(`${name}/bin/zurdo`));
} catch {
  console.error(`error: ${name}, the package with zurdo's binary for this machine, is not installed`);
  console.error(`  help: download ${name}-${version}.tgz from the same release, and install it beside this package`);
  process.exitCode = 3;
}
