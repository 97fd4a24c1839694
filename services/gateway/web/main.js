/** @file Starts the page, and holds the table of its addresses. */

import * as api from "./app/api.js";
import { refresh, startRouter } from "./app/router.js";
import { currentUser, onSessionChange, updateUser } from "./app/session.js";
import { applyTheme } from "./app/theme.js";
import { communitiesPage, communityPage } from "./pages/communities.js";
import { peoplePage } from "./pages/people.js";
import { profilePage } from "./pages/profile.js";
import { settingsPage } from "./pages/settings.js";
import { signInPage, signUpPage, welcomePage } from "./pages/sign-in.js";
import { threadPage } from "./pages/thread.js";
import { timelinePage } from "./pages/timeline.js";
import { mountShell } from "./parts/shell.js";
import { startShortcuts } from "./parts/shortcuts.js";

/** @import { Route } from "./app/router.js" */

/** @type {Route[]} */
const ROUTES = [
  [/^\/$/, (visit) => (currentUser() ? timelinePage(visit) : welcomePage())],
  [/^\/sign-in$/, signInPage],
  [/^\/sign-up$/, signUpPage],
  [/^\/people$/, peoplePage],
  [/^\/communities$/, communitiesPage],
  [/^\/settings$/, settingsPage],
  [/^\/u\/([^/]+)(?:\/(followers|following))?$/, profilePage],
  [/^\/p\/([^/]+)$/, threadPage],
  [/^\/c\/([^/]+)$/, communityPage],
];

applyTheme();
startRouter(ROUTES, mountShell());
startShortcuts();
onSessionChange(refresh);

// The saved profile draws the page at once. If it cannot be renewed, it is still good enough.
if (currentUser()) api.me().then(updateUser, () => undefined);
