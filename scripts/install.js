import { execSync } from "node:child_process";

/**
 * Installs the locked dependencies. No dependency needs its install script, and isolated-vm's fails on Node 20.
 * The other flags undo what `npm install --global` passes down to the scripts of a package that it prepares.
 * @param {string} root
 * @returns {void}
 */
export function installDependencies(root) {
  console.error("Installing the locked dependencies.");
  execSync("npm ci --global=false --prefix . --ignore-scripts --include=dev --install-links=false --loglevel=error", {
    cwd: root,
    stdio: ["ignore", 2, 2],
  });
}
