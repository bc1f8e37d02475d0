package web

import (
	"net/http"

	"agentmail/configs"
)

func (s *Server) Handler() http.Handler { return s.handler() }

func (s *Server) AllRoutes() []Route { return s.routes() }

func (s *Server) Settings() *configs.Settings { return s.settings.Load() }

const CodeLife, KeyLife = codeLife, keyLife
